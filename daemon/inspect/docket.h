/* Finds the jobs that an inquiry is about, among those that its user may see. */
#pragma once

#include "daemon/inspect/canvass.h"
#include "daemon/inspect/inquiry.h"
#include "daemon/job.h"

enum { MAX_MATTERS = 64 };

enum stage {
    STAGE_JOINING = 1, /* The root is still collecting its ranks. */
    STAGE_LIVE = 2,
    STAGE_ENDED = 4, /* It has failed, and only its remains are left here. */
};

/* One job. Its pointers last until the loop's next turn. */
struct matter {
    enum stage stage;
    uint64_t id;
    uint32_t uid;
    const struct attach_join *join;
    const struct job *job;         /* If it is live. */
    const struct error *failure;   /* Unless it is joining. */
    const struct node_info *nodes; /* Likewise. */
    uint32_t node_count;
    uint64_t since_ns; /* If it is joining or live. */
};

struct docket {
    size_t count;
    struct matter matters[MAX_MATTERS];
    bool has_more;
};

/* Those at any of `stages` that fit the inquiry's wish, newest first within a stage. If it names a
 * job and there is none, the inquiry fails. */
void docket_fill(struct docket *docket, struct inquiry *inquiry, unsigned stages);

/* The one job that the inquiry is about, or else NULL, and the inquiry fails. One that has ended
 * gives way to any that has not, and to a newer one. */
const struct matter *docket_pick(const struct docket *docket, struct inquiry *inquiry);

struct matter matter_of_job(const struct job *job);

/* Its id is made up, since the root has given it none yet. */
struct matter matter_of_join(uint32_t uid, const struct attach_join *join, uint64_t since_ns);

/* Of its nodes, or of its root if it is joining. The question is about the job. */
struct canvass *matter_canvass(const struct matter *matter, uint32_t asker, void *owner);

/* Its name, id, uid, size, state and any error. */
json_t *matter_describe(const struct matter *matter);

/* Appends that to the report's "jobs", which holds the reference. */
json_t *matter_add_to_report(const struct matter *matter, struct inquiry *inquiry);

/* The host and the response. */
json_t *witness_describe(const struct witness *witness);

json_t *json_id(uint64_t id);
