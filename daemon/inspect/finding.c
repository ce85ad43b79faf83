#include "daemon/inspect/finding.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/docket.h"

#include <inttypes.h>

enum { CYCLE_RANKS_SHOWN = 8 };

#define ON_THE_WAY "its data is on the way, or the network is slow"

static const char *const process_names[PROCESS_STATES] = {
    [PROCESS_UNHEARD] = "unknown",   [PROCESS_GONE] = "gone",
    [PROCESS_HIDDEN] = "unknown",    [PROCESS_RUNNING] = "running",
    [PROCESS_SLEEPING] = "sleeping", [PROCESS_IN_KERNEL] = "blocked in the kernel",
    [PROCESS_STOPPED] = "stopped",   [PROCESS_DEBUGGED] = "stopped by a debugger"};

static const char *name_of(const struct observed_call *call) {
    if (call->call < CALL_KINDS)
        return call_name((unsigned)call->call);
    return call->call == CALL_AGREE ? "agree" : "shrink";
}

static const struct witness *node_of(const struct picture *picture, uint32_t rank) {
    return &picture->canvass->witnesses[picture->nodes[rank]];
}

static const char *describe_silence(const struct witness *witness) {
    if (witness->response == RESPONSE_BUSY)
        return "is too busy with your other requests to answer";
    return witness->response == RESPONSE_UNREACHABLE ? "cannot be reached" : "does not answer";
}

static void say_call(struct evbuffer *text, const struct observed_call *call) {
    if (!call_is_message((unsigned)call->call))
        evbuffer_add_printf(text, "%s #%" PRIu64, name_of(call), call->number + 1);
    else if (tag_is_any(call->number))
        evbuffer_add_printf(text, "%s (any tag)", name_of(call));
    else
        evbuffer_add_printf(text, "%s (tag %" PRIu64 ")", name_of(call), call->number);
    if (call->group != WORLD_GROUP)
        evbuffer_add_printf(text, " in group %06" PRIx64, call->group >> 40);
}

static void say_waited(struct evbuffer *text, uint64_t waited_ns) {
    double seconds = (double)waited_ns / NS_PER_S;
    evbuffer_add_printf(text, " has waited %.*f s", seconds < 10, seconds);
}

static void say_rank(struct evbuffer *text, const struct picture *picture, uint32_t rank) {
    const struct rank_state *state = &picture->states[rank];
    const struct witness *node = node_of(picture, rank);
    evbuffer_add_printf(text, "rank %u (", rank);
    if (state->pid)
        evbuffer_add_printf(text, "pid %d ", state->pid);
    evbuffer_add_printf(text, "on %s", node->node.host);
    if (state->process == PROCESS_UNHEARD)
        evbuffer_add_printf(text, ", whose daemon %s", describe_silence(node));
    else if (state->process != PROCESS_HIDDEN && !picture_wait_of(picture, rank))
        evbuffer_add_printf(text, ", %s", process_names[state->process]);
    evbuffer_add_printf(text, ")");
}

static void say_last_call(struct evbuffer *text, const struct rank_state *state) {
    if (state->last.age_ns) {
        evbuffer_add_printf(text, "; its last call was ");
        say_call(text, &state->last);
    } else if (state->pid) {
        evbuffer_add_printf(text, "; it has made no call");
    }
}

/* "ranks 3, 5 and 20 more", from the first `known` of `count`. */
static void say_ranks(struct evbuffer *text, const uint32_t *ranks, uint32_t known,
                      uint32_t count) {
    evbuffer_add_printf(text, "rank%s ", count > 1 ? "s" : "");
    for (uint32_t i = 0; i < MIN(known, count); i++) {
        const char *joint = i + 1 == count ? " and " : ", ";
        evbuffer_add_printf(text, "%s%u", i > 0 ? joint : "", ranks[i]);
    }
    if (count > known)
        evbuffer_add_printf(text, " and %u more", count - known);
}

static json_t *list_ranks(const uint32_t *ranks, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(ranks[i]));
    return list;
}

/* The rank for which a blocked rank waits, or NO_RANK. */
static uint32_t next_in_chain(const struct picture *picture, uint32_t rank) {
    const struct wait *wait = picture_wait_of(picture, rank);
    return wait ? wait->culprit : NO_RANK;
}

/* Where the waits from a rank on lead: to one that waits for no known rank, or into a cycle. */
struct chain {
    uint32_t end;
    uint32_t cycle_length;
    uint32_t cycle[CYCLE_RANKS_SHOWN];
};

static struct chain follow_chain(const struct picture *picture, uint32_t rank) {
    struct chain chain = {.end = rank};
    for (uint32_t steps = 0; steps <= picture->wait_count; steps++) {
        uint32_t next = next_in_chain(picture, chain.end);
        if (next == NO_RANK)
            return chain;
        chain.end = next;
    }
    /* More steps than there are waits end inside a cycle, which is told from its lowest rank. */
    for (uint32_t start = chain.end, at = start; (at = next_in_chain(picture, at)) != start;)
        chain.end = MIN(chain.end, at);
    rank = chain.end;
    do {
        if (chain.cycle_length < CYCLE_RANKS_SHOWN)
            chain.cycle[chain.cycle_length] = rank;
        chain.cycle_length++;
    } while ((rank = next_in_chain(picture, rank)) != chain.end);
    return chain;
}

static void say_what_holds_it_up(struct evbuffer *text, const struct picture *picture,
                                 uint32_t culprit, const struct chain *chain) {
    if (picture_wait_of(picture, culprit)) {
        evbuffer_add_printf(text, "; it waits in ");
        say_call(text, &picture->states[culprit].open);
    }
    if (chain->cycle_length > 0) {
        evbuffer_add_printf(text, ", and ");
        say_ranks(text, chain->cycle, CYCLE_RANKS_SHOWN, chain->cycle_length);
        evbuffer_add_printf(text, chain->cycle_length > 1 ? " wait for each other in a cycle"
                                                          : " waits for itself");
        return;
    }
    if (chain->end != culprit) {
        evbuffer_add_printf(text, ", which leads to ");
        say_rank(text, picture, chain->end);
    }
    if (chain->end != culprit || !picture_wait_of(picture, culprit))
        say_last_call(text, &picture->states[chain->end]);
}

static json_t *describe_call(const struct observed_call *call) {
    if (!call->age_ns)
        return NULL;
    bool is_message = call_is_message((unsigned)call->call);
    json_int_t tag = tag_is_any(call->number) ? -1 : (json_int_t)call->number;
    return json_pack("{ss sI so sf}", "call", name_of(call), is_message ? "tag" : "number",
                     is_message ? tag : (json_int_t)(call->number + 1), "group",
                     json_id(call->group), "seconds", (double)call->age_ns / NS_PER_S);
}

static json_t *describe_rank(const struct picture *picture, uint32_t rank) {
    const struct rank_state *state = &picture->states[rank];
    return json_pack("{sI so so* ss so* so*}", "rank", (json_int_t)rank, "host",
                     json_printable(node_of(picture, rank)->node.host), "pid",
                     state->pid ? json_integer(state->pid) : NULL, "process",
                     process_names[state->process], "last_call", describe_call(&state->last),
                     "waits_in",
                     picture_wait_of(picture, rank) ? describe_call(&state->open) : NULL);
}

static void blame(json_t *finding, struct evbuffer *text, const struct picture *picture,
                  const struct wait *wait) {
    struct chain chain = follow_chain(picture, wait->culprit);
    evbuffer_add_printf(text, " for ");
    say_rank(text, picture, wait->culprit);
    if (wait->missing > 1)
        evbuffer_add_printf(text, " and %u more", wait->missing - 1);
    say_what_holds_it_up(text, picture, wait->culprit, &chain);

    json_object_set_new(finding, "for", describe_rank(picture, wait->culprit));
    if (chain.cycle_length > 0)
        json_object_set_new(finding, "cycle",
                            list_ranks(chain.cycle, MIN(chain.cycle_length, CYCLE_RANKS_SHOWN)));
    else
        json_object_set_new(finding, "cause", describe_rank(picture, chain.end));
}

static json_t *with_text(json_t *finding, struct evbuffer *text) {
    evbuffer_add(text, "", 1);
    json_object_set_new(finding, "text", json_printable((char *)must(evbuffer_pullup(text, -1))));
    evbuffer_free(text);
    return finding;
}

static void add_missing(json_t *finding, const uint32_t *ranks, uint32_t known, uint32_t count) {
    json_object_set_new(finding, "missing", json_integer(count));
    json_object_set_new(finding, "missing_ranks", list_ranks(ranks, MIN(known, count)));
}

json_t *finding_of_wait(const struct picture *picture, const struct wait *wait) {
    const struct observed_call *call = &picture->states[wait->waiter].open;
    bool is_message = call_is_message((unsigned)call->call);
    uint32_t peer = picture->states[wait->waiter].peer;
    json_t *finding = describe_call(call);
    json_object_set_new(finding, "waiter", json_integer(wait->waiter));
    json_object_set_new(finding, "waiters", json_integer(wait->waiters));
    add_missing(finding, wait->missing_ranks, MISSING_RANKS_KEPT, wait->missing);

    struct evbuffer *text = must(evbuffer_new());
    if (is_message)
        evbuffer_add_printf(text, "rank %u's ", wait->waiter);
    say_call(text, call);
    say_waited(text, call->age_ns);
    if (wait->culprit != NO_RANK)
        blame(finding, text, picture, wait);
    else if (is_message && peer != NO_PEER)
        evbuffer_add_printf(text, ", though rank %u has come to it; " ON_THE_WAY, peer);
    else if (is_message)
        evbuffer_add_printf(text, " for a message from any rank");
    else if (wait->is_examined)
        evbuffer_add_printf(text, ", though all its ranks have called it; " ON_THE_WAY);
    return with_text(finding, text);
}

static json_t *begin_join(struct evbuffer *text, uint64_t waited_ns) {
    evbuffer_add_printf(text, "the join");
    say_waited(text, waited_ns);
    evbuffer_add_printf(text, " for ");
    return json_pack("{ss sf}", "call", "join", "seconds", (double)waited_ns / NS_PER_S);
}

json_t *finding_of_muster(const struct muster_state *state) {
    struct evbuffer *text = must(evbuffer_new());
    json_t *finding = begin_join(text, state->waited_ns);
    say_ranks(text, state->missing_ranks, MISSING_RANKS_SHOWN, state->missing);
    evbuffer_add_printf(text, "; %u of %u ranks have joined", state->size - state->missing,
                        state->size);
    add_missing(finding, state->missing_ranks, MISSING_RANKS_SHOWN, state->missing);
    return with_text(finding, text);
}

json_t *finding_of_daemon(const struct witness *witness, uint64_t waited_ns) {
    struct evbuffer *text = must(evbuffer_new());
    json_t *finding = begin_join(text, waited_ns);
    evbuffer_add_printf(text, "the daemon on %s, which %s", witness->node.host,
                        describe_silence(witness));
    return with_text(finding, text);
}

void finding_log(const char *job, json_t *finding) {
    log_warning("job \"%s\": %s", job, json_string_value(json_object_get(finding, "text")));
    json_decref(finding);
}
