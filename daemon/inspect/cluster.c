#include "daemon/inspect/cluster.h"

#include "daemon/base/alloc.h"
#include "daemon/inspect/docket.h"
#include "daemon/service.h"
#include "daemon/status.h"

#include <string.h>

/* This daemon, its peers, theirs, and theirs. Every daemon may know every other, so a large wave is
 * asked for no peers: it has most of the cluster in it already. */
enum { WAVES = 4, MAX_WAVE_WITH_PEERS = 256 };

struct sweep {
    struct inquiry *inquiry;
    struct canvass *canvass;
    json_t *daemons;
    json_t *known; /* A set of ids. */
    struct evbuffer *next_wave;
    unsigned waves;
};

static void write_peer(const struct node_info *node, void *out) {
    evbuffer_add(out, node, sizeof *node);
}

void cluster_write_self(bool with_peers, struct evbuffer *out) {
    json_t *self = status_describe_daemon();
    char *text = must(json_dumps(self, JSON_COMPACT));
    evbuffer_add(out, text, strlen(text) + 1);
    free(text);
    json_decref(self);
    if (with_peers)
        links_visit_peers(write_peer, out);
}

static void learn_of(struct sweep *sweep, struct node_info node) {
    const char *key = (const char *)&node.id;
    if (json_object_getn(sweep->known, key, sizeof node.id))
        return;
    json_object_setn_new_nocheck(sweep->known, key, sizeof node.id, json_null());
    text_make_printable(node.host, sizeof node.host);
    write_peer(&node, sweep->next_wave);
}

static void take_answer(struct sweep *sweep, const struct witness *witness) {
    json_t *entry = witness_describe(witness);
    json_object_set_new(entry, "address",
                        json_string(endpoint_describe(witness->node.control).text));
    json_array_append_new(sweep->daemons, entry);
    if (witness->bytes == 0)
        return;
    size_t text_bytes = strnlen((const char *)witness->body, witness->bytes);
    json_object_update_new(entry, json_loadb((const char *)witness->body, text_bytes, 0, NULL));
    for (size_t at = text_bytes + 1; at + sizeof(struct node_info) <= witness->bytes;
         at += sizeof(struct node_info)) {
        struct node_info peer;
        memcpy(&peer, witness->body + at, sizeof peer);
        learn_of(sweep, peer);
    }
}

static void start_wave(struct sweep *sweep);

static void on_answers(void *owner) {
    struct sweep *sweep = owner;
    for (uint32_t place = 0; place < sweep->canvass->count; place++)
        take_answer(sweep, &sweep->canvass->witnesses[place]);
    canvass_destroy(sweep->canvass);
    if (evbuffer_get_length(sweep->next_wave) > 0 && sweep->waves < WAVES) {
        start_wave(sweep);
        return;
    }
    json_decref(sweep->known);
    evbuffer_free(sweep->next_wave);
    inquiry_release(sweep->inquiry);
    free(sweep);
}

static void start_wave(struct sweep *sweep) {
    size_t bytes = evbuffer_get_length(sweep->next_wave);
    struct node_info *nodes = must_allocate(bytes, 1);
    uint32_t count = (uint32_t)(bytes / sizeof *nodes);
    evbuffer_remove(sweep->next_wave, nodes, bytes);
    sweep->canvass = canvass_create(sweep->inquiry->asker, nodes, count, sweep);
    free(nodes);
    sweep->canvass->question.topic = TOPIC_DAEMON;
    sweep->canvass->question.amount = ++sweep->waves < WAVES && count <= MAX_WAVE_WITH_PEERS;
    /* The first wave is only this daemon. */
    canvass_ask(sweep->canvass, NULL, 0, sweep->inquiry->patience_ns / (WAVES - 1), on_answers);
}

void cluster_pursue(struct inquiry *inquiry) {
    struct sweep *sweep = must_allocate(1, sizeof *sweep);
    *sweep = (struct sweep){inquiry, .daemons = json_array(), .known = json_object(),
                            .next_wave = must(evbuffer_new())};
    json_object_set_new(inquiry->report, "daemons", sweep->daemons);
    learn_of(sweep, service.card.node);
    inquiry_hold(inquiry);
    start_wave(sweep);
}
