#include "daemon/control.h"

#include "daemon/client.h"
#include "daemon/council.h"
#include "daemon/edition.h"
#include "daemon/inspect/canvass.h"
#include "daemon/inspect/witness.h"
#include "daemon/job.h"
#include "daemon/ledger.h"
#include "daemon/muster.h"
#include "daemon/roster.h"

#include <string.h>

static bool receive_join(struct link *link, uint32_t kind, const void *body, size_t bytes) {
    struct control_join message;
    struct error ignored;
    if (bytes != sizeof message)
        return false;
    memcpy(&message, body, sizeof message);
    if (attach_check_join(&message.join, &ignored) != COLLD_OK)
        return false;
    if (kind == CONTROL_JOIN)
        muster_join(link, &message);
    else
        muster_withdraw(link, &message);
    return true;
}

static bool receive_refusal(const void *body, size_t bytes) {
    struct control_refuse message;
    if (bytes != sizeof message)
        return false;
    memcpy(&message, body, sizeof message);
    text_make_printable(message.why.text, sizeof message.why.text);
    struct client *client = client_find(message.client);
    if (client && client->state == CLIENT_JOINING)
        client_refuse(client, &message.why);
    return true;
}

static bool receive_map(struct link *link, const uint8_t *body, size_t bytes) {
    const struct control_map *map = (const void *)body;
    struct error ignored;
    if (bytes < sizeof *map || attach_check_join(&map->join, &ignored) != COLLD_OK ||
        map->node_count > map->join.size || map->node >= map->node_count || map->lanes == 0 ||
        map->table_bytes > bytes)
        return false;
    size_t ranks_at = sizeof *map + map->node_count * sizeof(struct node_info);
    size_t table_at = ranks_at + map->join.size * sizeof(struct map_rank);
    if (bytes != table_at + map->table_bytes)
        return false;
    const struct map_rank *ranks = (const void *)(body + ranks_at);
    for (uint32_t rank = 0; rank < map->join.size; rank++)
        if (ranks[rank].node >= map->node_count)
            return false;
    return job_create(link, map, (const void *)(map + 1), ranks, (const char *)body + table_at);
}

static bool receive_notice(struct link *link, uint32_t kind, const uint8_t *body, size_t bytes) {
    struct control_notice notice;
    if (bytes < sizeof notice)
        return false;
    memcpy(&notice, body, sizeof notice);
    text_make_printable(notice.why.text, sizeof notice.why.text);
    if (kind == CONTROL_TABLE || kind == CONTROL_HOLD || kind == CONTROL_RELEASE) {
        edition_receive(link, kind, &notice, (const char *)body + sizeof notice,
                        bytes - sizeof notice);
        return true;
    }
    if (kind == CONTROL_ROLL_CALL) {
        if (!ledger_is_live(notice.job, notice.ledger))
            control_notify(link, CONTROL_MISSED, &notice);
        return true;
    }
    if (kind == CONTROL_GO || kind == CONTROL_FAULT || kind == CONTROL_DEPARTED ||
        kind == CONTROL_WHO_IS_LATE) {
        job_receive(kind, &notice);
        return true;
    }
    return roster_receive(link, kind, &notice, (const uint32_t *)(body + sizeof notice),
                          (bytes - sizeof notice) / sizeof(uint32_t));
}

bool control_receive(struct link *link, uint32_t kind, const void *body, size_t bytes) {
    switch (kind) {
    case CONTROL_JOIN:
    case CONTROL_WITHDRAW:
        return receive_join(link, kind, body, bytes);
    case CONTROL_REFUSE:
        return receive_refusal(body, bytes);
    case CONTROL_MAP:
        return receive_map(link, body, bytes);
    case CONTROL_COUNCIL:
        return council_receive(link, body, bytes);
    case CONTROL_QUESTION:
        return witness_receive(link, body, bytes);
    case CONTROL_ANSWER:
        return canvass_receive(link, body, bytes);
    default:
        return receive_notice(link, kind, body, bytes);
    }
}
