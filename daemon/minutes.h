/* What is remembered of councils that have ended, for the nodes that ask late. */
#pragma once

#include "daemon/ballot.h"
#include "daemon/job.h"

/* Only a group's last verdict is kept: all who were in it have heard the one before. */
void minutes_record(struct job *job, const struct ballot *decided);

/* A verdict was reached without that node's vote. */
void minutes_record_left_out(const struct job *job, uint32_t node);

/* This node's ranks were left out of a verdict, or could not come to one. That is for good. */
void minutes_record_exclusion(struct job *job, uint64_t group);
bool minutes_show_exclusion(const struct job *job, uint64_t group);

/* Returns false if the question is for a council that is sitting, or still to sit. `job` may be
 * NULL. */
bool minutes_answer(const struct job *job, struct link *link, const struct ballot *question);

void minutes_clear(struct job *job);
