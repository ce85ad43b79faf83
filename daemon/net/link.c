#include "daemon/net/link.h"

#include "daemon/base/alloc.h"
#include "daemon/net/acceptor.h"
#include "daemon/net/channel.h"
#include "daemon/net/device.h"
#include "daemon/net/guard.h"
#include "daemon/net/sockets.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum { MAX_STRANGERS = 1024 };

/* Each side sends its card, admits the card that it gets, and says so. */
enum { KIND_CARD, KIND_ADMITTED, KIND_HEARTBEAT };

struct letter {
    STAILQ_ENTRY(letter) next;
    size_t bytes; /* From `kind` on. */
    uint64_t kind;
    uint8_t body[];
};

struct link {
    struct channel *channel; /* NULL on the link to itself. */
    enum { LINK_NEW, LINK_HAS_CARD, LINK_UP } state;
    bool dialed;
    bool suspect; /* It was already silent for too long at the last heartbeat. */
    struct endpoint remote;
    struct card card;
    uint64_t expected_id; /* Of the daemon that links_reach wants here. */
    STAILQ_HEAD(, letter) backlog;
    TAILQ_ENTRY(link) among_all;
};

static struct {
    struct event_base *base;
    const struct card *own;
    const struct keyring *keyring;
    const struct link_handlers *handlers;
    struct endpoint listening;
    struct acceptor *acceptor;
    struct event *heartbeat;
    struct event *own_mail;
    struct link self;
    TAILQ_HEAD(, link) all; /* Oldest first, and without the link to itself. */
    uint64_t silence_ns;
    uint64_t refusals;
} links;

const struct node_info *link_peer(const struct link *link) {
    return link->channel ? &link->card.node : &links.own->node;
}

uint32_t link_peer_lanes(const struct link *link) {
    return link->channel ? link->card.lane_count : links.own->lane_count;
}

static struct link *find_by_id(uint64_t id, int least_state) {
    struct link *link;
    TAILQ_FOREACH (link, &links.all, among_all)
        if ((int)link->state >= least_state && link->card.node.id == id)
            return link;
    return NULL;
}

static struct letter *take_letter(struct link *link) {
    struct letter *letter = STAILQ_FIRST(&link->backlog);
    if (letter)
        STAILQ_REMOVE_HEAD(&link->backlog, next);
    return letter;
}

static void flush_backlog(struct link *link) {
    for (struct letter *letter; (letter = take_letter(link)); free(letter))
        channel_send(link->channel, &letter->kind, letter->bytes);
}

void link_send(struct link *link, uint32_t kind, const void *body, size_t bytes, const void *tail,
               size_t tail_bytes) {
    struct letter *letter = must_allocate(1, sizeof *letter + bytes + tail_bytes);
    letter->bytes = sizeof letter->kind + bytes + tail_bytes;
    letter->kind = kind;
    if (bytes > 0)
        memcpy(letter->body, body, bytes);
    if (tail_bytes > 0)
        memcpy(letter->body + bytes, tail, tail_bytes);

    if (link->channel && (link->state == LINK_UP || kind < FIRST_USER_KIND)) {
        channel_send(link->channel, &letter->kind, letter->bytes);
        free(letter);
        return;
    }
    STAILQ_INSERT_TAIL(&link->backlog, letter, next);
    if (!link->channel)
        event_active(links.own_mail, 0, 0);
}

static void on_own_mail(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    for (struct letter *letter; (letter = take_letter(&links.self)); free(letter))
        links.handlers->received(&links.self, (uint32_t)letter->kind, letter->body,
                                 letter->bytes - sizeof letter->kind);
}

static void destroy(struct link *link) {
    for (struct letter *letter; (letter = take_letter(link));)
        free(letter);
    TAILQ_REMOVE(&links.all, link, among_all);
    channel_destroy(link->channel);
    free(link);
    if (TAILQ_EMPTY(&links.all))
        event_del(links.heartbeat);
}

static void explain(const struct link *link, enum fate fate, const char *cause, struct error *why) {
    colld_status status = fate == FATE_REJECTED ? COLLD_ERR_REFUSED : COLLD_ERR_PEER_LOST;
    const char *advice = fate == FATE_REJECTED ? "" : "; check colld and the network there";
    const char *here = links.own->node.host;
    if (link->state == LINK_UP)
        error_set(why, status, "%s lost the daemon on %s at %s (%s)%s, then restart the job", here,
                  link->card.node.host, endpoint_describe(link->card.node.control).text, cause,
                  advice);
    else
        error_set(why, status, "%s cannot reach the daemon at %s (%s)%s", here,
                  endpoint_describe(link->remote).text, cause, advice);
}

static void break_link(struct link *link, enum fate fate, const char *cause) {
    struct error why;
    explain(link, fate, cause, &why);
    uint64_t id = link->state == LINK_NEW ? link->expected_id : link->card.node.id;
    if (link->state == LINK_NEW && find_by_id(id, LINK_HAS_CARD))
        id = 0; /* That daemon has got through by itself meanwhile. */
    if (link->state == LINK_NEW && !link->dialed) {
        /* Logged at powers of two, so that a port scan cannot fill the log. */
        if (__builtin_popcountll(++links.refusals) == 1)
            log_warning("refused a connection from %s: %s (%llu so far)",
                        endpoint_describe(link->remote).text, cause,
                        (unsigned long long)links.refusals);
    } else {
        log_info("%s", why.text);
    }

    for (; link; link = id ? find_by_id(id, LINK_HAS_CARD) : NULL) {
        links.handlers->broken(link, fate, &why);
        destroy(link);
    }
    if (id) {
        guard_revoke(id);
        links.handlers->lost(id, &why);
    }
}

void links_break(uint64_t id, const char *cause) {
    struct link *link = find_by_id(id, LINK_HAS_CARD);
    if (link)
        break_link(link, FATE_CUT, cause);
}

/* These return false if they have broken the link. */
static bool refuse(struct link *link, const char *cause) {
    break_link(link, FATE_REJECTED, cause);
    return false;
}

/* The daemon that was wanted at this address is not the one that is there now. */
static void report_restart(uint64_t id, const struct link *link) {
    struct error why;
    error_set(&why, COLLD_ERR_PEER_LOST, "the daemon on %s has been restarted; restart the job",
              link->card.node.host);
    links.handlers->lost(id, &why);
}

static bool take_card(struct link *link, const void *body, size_t bytes) {
    const struct card *own = links.own;
    struct card *card = &link->card;
    if (bytes != sizeof *card)
        return refuse(link, "its card is malformed");
    memcpy(card, body, sizeof *card);
    text_make_printable(card->node.host, sizeof card->node.host);
    if (card->node.id == own->node.id || card->lane_count - 1 >= MAX_LANES)
        return refuse(link, "it is this very daemon, or its card is malformed");
    if (card->ucx_major != own->ucx_major || card->ucx_minor != own->ucx_minor) {
        char cause[128];
        snprintf(cause, sizeof cause, "it has UCX %u.%u and this daemon %u.%u; install one version",
                 card->ucx_major, card->ucx_minor, own->ucx_major, own->ucx_minor);
        return refuse(link, cause);
    }

    if (!find_by_id(card->node.id, LINK_HAS_CARD))
        guard_admit(card->node.id, &card->ports);
    link->state = LINK_HAS_CARD;
    link_send(link, KIND_ADMITTED, NULL, 0, NULL, 0);
    if (link->expected_id && link->expected_id != card->node.id)
        report_restart(link->expected_id, link);
    return true;
}

static void come_up(struct link *link) {
    if (!find_by_id(link->card.node.id, LINK_UP))
        links.handlers->met(&link->card);
    link->state = LINK_UP;
    flush_backlog(link);
}

static bool on_message(void *owner, const void *message, size_t bytes) {
    struct link *link = owner;
    uint64_t kind = UINT64_MAX;
    if (bytes >= sizeof kind)
        memcpy(&kind, message, sizeof kind);
    const uint8_t *body = (const uint8_t *)message + sizeof kind;

    if (kind == KIND_CARD && link->state == LINK_NEW)
        return take_card(link, body, bytes - sizeof kind);
    if (kind == KIND_ADMITTED && link->state == LINK_HAS_CARD)
        come_up(link);
    else if (link->state != LINK_UP || kind > UINT32_MAX ||
             (kind != KIND_HEARTBEAT &&
              !links.handlers->received(link, (uint32_t)kind, body, bytes - sizeof kind)))
        return refuse(link, "it sent a malformed message");
    return true;
}

static void on_opened(void *link) {
    link_send(link, KIND_CARD, links.own, sizeof *links.own, NULL, 0);
}

static void on_broken(void *link, enum fate fate, const char *cause) {
    break_link(link, fate, cause);
}

/* Silence must be seen twice, since the first time it may be this daemon that was held up. */
static void on_heartbeat(evutil_socket_t fd, short what, void *unused) {
    (void)fd, (void)what, (void)unused;
    uint64_t now = now_ns();
    struct link *link = TAILQ_FIRST(&links.all);
    while (link) {
        if (link->suspect && channel_heard_ns(link->channel) + links.silence_ns < now) {
            break_link(link, FATE_SILENT, "it does not answer");
            link = TAILQ_FIRST(&links.all);
        } else {
            link = TAILQ_NEXT(link, among_all);
        }
    }
    TAILQ_FOREACH (link, &links.all, among_all) {
        link->suspect = channel_heard_ns(link->channel) + links.silence_ns < now;
        if (link->state == LINK_UP)
            link_send(link, KIND_HEARTBEAT, NULL, 0, NULL, 0);
    }
}

static struct link *create(int fd, struct endpoint remote, bool dialed) {
    static const struct channel_handlers handlers = {on_opened, on_message, on_broken};
    static const struct timeval interval = {.tv_usec = HEARTBEAT_MS * 1000L};
    struct link *link = must_allocate(1, sizeof *link);
    link->remote = remote;
    link->dialed = dialed;
    STAILQ_INIT(&link->backlog);
    link->channel = channel_create(links.base, fd, dialed, links.keyring, &handlers, link);
    if (TAILQ_EMPTY(&links.all))
        event_add(links.heartbeat, &interval);
    TAILQ_INSERT_TAIL(&links.all, link, among_all);
    return link;
}

/* The oldest stranger makes way, so that strangers cannot lock real daemons out. */
static void on_accepted(int fd, struct endpoint from) {
    struct link *oldest = NULL;
    struct link *link;
    size_t strangers = 0;
    TAILQ_FOREACH (link, &links.all, among_all)
        if (link->state == LINK_NEW && !link->dialed && strangers++ == 0)
            oldest = link;
    if (strangers >= MAX_STRANGERS)
        refuse(oldest, "too many connections are waiting to authenticate");
    create(fd, from, false);
}

static bool is_own(struct endpoint endpoint) {
    uint32_t address = links.listening.address;
    if (endpoint.port == 0 || endpoint_equals(endpoint, links.own->node.control))
        return true;
    return endpoint.port == links.listening.port && address == INADDR_ANY &&
           address_is_local(endpoint.address);
}

static struct link *dial(struct endpoint endpoint, struct error *error) {
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && (unguarded_connect(fd, endpoint) == 0 || errno == EINPROGRESS))
        return create(fd, endpoint, true);
    int cause = errno;
    explain(&(struct link){.remote = endpoint}, fate_of_errno(cause), strerror(cause), error);
    if (fd < 0)
        error->status = COLLD_ERR_RESOURCE;
    else
        close(fd);
    errno = cause;
    return NULL;
}

static struct link *find_by_endpoint(struct endpoint endpoint, int least_state) {
    struct link *link;
    TAILQ_FOREACH (link, &links.all, among_all) {
        bool leads_there =
            (link->dialed && endpoint_equals(link->remote, endpoint)) ||
            (link->state != LINK_NEW && endpoint_equals(link->card.node.control, endpoint));
        if (leads_there && (int)link->state >= least_state)
            return link;
    }
    return NULL;
}

struct link *link_to(struct endpoint endpoint, struct error *error) {
    if (is_own(endpoint))
        return &links.self;
    if (links.keyring->count == 0) {
        error_set(error, COLLD_ERR_REFUSED,
                  "the daemon on %s has no key, so it serves only its own node; start every "
                  "daemon with the same --key-file",
                  links.own->node.host);
        return NULL;
    }
    /* A dial that began during a partition may still fail after the peer has got through. */
    struct link *link = find_by_endpoint(endpoint, LINK_HAS_CARD);
    if (!link)
        link = find_by_endpoint(endpoint, LINK_NEW);
    return link ? link : dial(endpoint, error);
}

void links_reach(const struct node_info *node) {
    if (find_by_id(node->id, LINK_HAS_CARD))
        return;
    struct link *link;
    TAILQ_FOREACH (link, &links.all, among_all)
        if (link->state == LINK_NEW && link->expected_id == node->id)
            return;
    struct error why;
    link = dial(node->control, &why);
    if (link)
        link->expected_id = node->id;
    else
        links.handlers->lost(node->id, &why);
}

void links_start(struct event_base *base, const struct card *own, const struct keyring *keyring,
                 uint32_t timeout_ms, const struct link_handlers *handlers) {
    /* It takes two heartbeats to be sure, and the ranks need a moment to hear of it. */
    links.silence_ns = (timeout_ms - 5 * HEARTBEAT_MS / 2) * NS_PER_MS;
    links.base = base;
    links.own = own;
    links.keyring = keyring;
    links.handlers = handlers;
    links.listening.port = DEFAULT_PORT;
    links.heartbeat = must(event_new(base, -1, EV_PERSIST, on_heartbeat, NULL));
    links.own_mail = must(event_new(base, -1, 0, on_own_mail, NULL));
    TAILQ_INIT(&links.all);
    STAILQ_INIT(&links.self.backlog);
}

colld_status links_listen(struct endpoint *endpoint, struct error *error) {
    int fd = unguarded_listen(*endpoint);
    if (fd < 0)
        return error_set(error, COLLD_ERR_RESOURCE,
                         "cannot listen on %s (%s); choose another with --listen",
                         endpoint_describe(*endpoint).text, strerror(errno));
    links.listening = *endpoint = endpoint_of_socket(fd);
    links.acceptor = acceptor_create(links.base, fd, on_accepted, NULL);
    return COLLD_OK;
}

void links_stop(void) {
    if (!links.base)
        return;
    for (struct link *link = TAILQ_FIRST(&links.all), *next; link; link = next) {
        next = TAILQ_NEXT(link, among_all);
        guard_revoke(link->card.node.id);
        destroy(link);
    }
    for (struct letter *letter; (letter = take_letter(&links.self));)
        free(letter);
    acceptor_destroy(links.acceptor);
    event_free(links.heartbeat);
    event_free(links.own_mail);
}

void links_visit_peers(void (*visit)(const struct node_info *node, void *context), void *context) {
    const struct link *link;
    TAILQ_FOREACH (link, &links.all, among_all)
        if (link == find_by_id(link->card.node.id, LINK_UP))
            visit(&link->card.node, context);
}

uint64_t links_refusals(void) {
    return links.refusals;
}
