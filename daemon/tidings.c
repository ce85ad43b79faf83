#include "daemon/tidings.h"

#include "daemon/base/alloc.h"
#include "daemon/council.h"
#include "daemon/minutes.h"
#include "daemon/service.h"
#include "proto/memfd.h"

#include <errno.h>
#include <string.h>

static void tell_all(const struct job *job, const int *lines, struct attach_reply *reply,
                     const struct attach_files *files) {
    reply->version = PROTOCOL_VERSION;
    for (uint32_t rank = 0; rank < job->share->local_ranks; rank++)
        if (lines[rank] >= 0)
            attach_send(lines[rank], reply, sizeof *reply, files);
}

void tidings_of_failure(const struct job *job, const int *lines, const struct error *why) {
    tell_all(job, lines, &(struct attach_reply){.result = *why}, NULL);
}

void tidings_of_exclusion(const struct job *job, const int *lines) {
    struct attach_reply reply = {0};
    error_set(&reply.result, COLLD_ERR_PEER_LOST,
              "%s is cut off from the larger part of the group, which may go on without it; check "
              "the network, and end this rank",
              service.card.node.host);
    tell_all(job, lines, &reply, NULL);
}

static void tell_survivors(struct job *job, const struct ballot *decided, const int *lines) {
    const struct ballot_message *message = &decided->message;
    uint32_t *ranks = must_allocate(message->size, sizeof *ranks);
    uint32_t count = 0;
    for (uint32_t i = 0; i < message->size; i++)
        if (decided->present[i] == PRESENCE_HERE)
            ranks[count++] = decided->ranks[i];

    struct attach_reply reply = {.verdict = ballot_survivors_id(message)};
    ledger_found(job, reply.verdict, ranks, count);
    job->failure = job->abortion;
    int file = memfd_from_bytes("colld-survivors", ranks, count * sizeof *ranks);
    if (file < 0)
        error_set(&reply.result, COLLD_ERR_RESOURCE,
                  "the daemon on %s cannot make shared memory (%s); end this rank",
                  service.card.node.host, strerror(errno));
    struct attach_files files = {file >= 0, {file}};
    tell_all(job, lines, &reply, &files);
    attach_files_close(&files);
    free(ranks);
}

void tidings_of_verdict(struct job *job, const struct ballot *decided, const int *lines) {
    const struct verdict *verdict = &decided->message.verdict;
    bool all_present = true;
    bool some_here = false;
    bool was_heard = false;
    for (uint32_t i = 0; i < decided->message.size; i++) {
        bool is_here = job->seats[decided->ranks[i]].node == job->share->node;
        all_present &= decided->present[i] == PRESENCE_HERE;
        some_here |= is_here && decided->present[i] == PRESENCE_HERE;
        was_heard |= is_here && decided->present[i] != PRESENCE_UNHEARD;
    }

    struct attach_reply reply = {.verdict = all_present && !verdict->failed};
    if (!some_here) {
        if (!was_heard)
            minutes_record_exclusion(job, decided->message.group);
        tidings_of_exclusion(job, lines);
    } else if (verdict->motions == MOTION_SHRINK) {
        tell_survivors(job, decided, lines);
    } else {
        if (verdict->motions != MOTION_AGREE)
            error_set(&reply.result, COLLD_ERR_MISMATCH,
                      "some ranks called colld_agree and others colld_shrink; all ranks must make "
                      "the same calls in the same order");
        tell_all(job, lines, &reply, NULL);
    }
}
