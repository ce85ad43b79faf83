/* The doctor's checks. `report` is the status of this node's daemon. */
#pragma once

#include "proto/error.h"
#include "tools/colldctl/doctor/findings.h"

bool daemon_uses_rdma(const json_t *report);

/* In place of the rest, when there is no report. */
void check_absence(struct findings *findings, const struct error *why);

/* Its version, files, limits and device. */
void check_node(struct findings *findings, const json_t *report);

/* Runs a job of one rank here, and one with each of `hosts` as its root. */
void check_jobs(struct findings *findings, char *const *hosts, size_t count);

/* The version and data ports of every daemon that this one is connected to. */
void check_peers(struct findings *findings, const json_t *report);
