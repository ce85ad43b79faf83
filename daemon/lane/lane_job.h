/* A job, as one lane holds it. */
#pragma once

#include "daemon/lane/lane.h"

void lane_job_add(struct lane *lane, struct job_share *share);
void lane_job_remove(struct lane_job *job);
void lane_job_release(struct lane_job *job);

/* Tells the lane and the ranks how to wait for each other. */
void lane_job_note_work(struct lane_job *job);

/* Watches whatever the lane has been summoned to. It makes no system call. */
void lane_job_heed_summonses(struct lane_job *job);

/* Hands a message from UCX to its exchange, or keeps it until that begins. */
void lane_job_receive(struct lane *lane, const void *header, size_t header_bytes, const void *data,
                      size_t bytes);
