#include "daemon/client.h"

#include "daemon/base/alloc.h"
#include "daemon/base/discard.h"
#include "daemon/base/index.h"
#include "daemon/council.h"
#include "daemon/drain.h"
#include "daemon/group.h"
#include "daemon/inspect/inquiry.h"
#include "daemon/job.h"
#include "daemon/quota.h"
#include "daemon/reload.h"
#include "daemon/service.h"
#include "daemon/unread.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_UNREAD_PARCELS = 2 };

static struct index clients_by_id;
static LIST_HEAD(, client) clients;
static uint64_t last_id;

static const struct error SUCCESS = {COLLD_OK, ""};

struct client *client_find(uint64_t id) {
    return index_find(&clients_by_id, id);
}

void clients_visit(void (*visit)(const struct client *client, void *context), void *context) {
    const struct client *client;
    LIST_FOREACH (client, &clients, among_all)
        visit(client, context);
}

static void tell_root(const struct client *client, enum control_kind kind) {
    struct control_join message = {client->id, client->uid, client->join};
    link_send(client->root, kind, &message, sizeof message, NULL, 0);
}

/* Returns its descriptor. */
static int free_event(struct event *event) {
    int fd = event_get_fd(event);
    event_free(event);
    return fd;
}

static void destroy(struct client *client) {
    if (client->state == CLIENT_JOINING)
        tell_root(client, CONTROL_WITHDRAW);
    if (client->job)
        job_lose_rank(client->job, client->join.rank, DEPARTURE_DIED);
    inquiry_withdraw(client);
    quota_of(client->uid)->clients--;
    index_remove(&clients_by_id, &client->id);
    LIST_REMOVE(client, among_all);
    if (client->parcels > 0)
        unread_close_later(free_event(client->socket), client->uid);
    else
        discard_socket(free_event(client->socket));
    if (client->exit)
        close(free_event(client->exit));
    free(client);
}

static bool takes_parcel(struct client *client) {
    client->parcels = unread_is_on(event_get_fd(client->socket)) ? client->parcels + 1 : 1;
    return client->parcels <= MAX_UNREAD_PARCELS;
}

/* Shutting the socket down makes it readable, so the client goes on a later turn of the loop. */
void client_reply(struct client *client, const struct error *result,
                  const struct attach_files *files) {
    struct attach_reply reply = {.version = PROTOCOL_VERSION, .result.status = result->status};
    memcpy(reply.result.text, result->text, strnlen(result->text, sizeof result->text - 1));
    int fd = event_get_fd(client->socket);
    bool may_send = !files || files->count == 0 || takes_parcel(client);
    if (may_send && attach_send(fd, &reply, sizeof reply, files) >= 0)
        return;
    if (may_send && errno == ETOOMANYREFS) {
        error_set(&reply.result, COLLD_ERR_RESOURCE,
                  "the daemon on %s has too many descriptors in flight; raise its ulimit -n",
                  service.card.node.host);
        attach_send(fd, &reply, sizeof reply, NULL);
    }
    shutdown(fd, SHUT_RDWR);
}

void client_refuse(struct client *client, const struct error *why) {
    client->state = CLIENT_ATTACHED;
    client->root = NULL;
    client_reply(client, why, NULL);
}

static void tell_address(struct client *client) {
    struct error result;
    error_set(&result, COLLD_OK, "%s",
              service.has_key ? endpoint_describe(service.card.node.control).text : "");
    client_reply(client, &result, NULL);
}

static void drain(struct client *client, uint32_t order) {
    struct error result;
    drain_take_order(client->uid, order, &result);
    client_reply(client, &result, NULL);
}

static void load_table(struct client *client, struct attach_request *request,
                       const struct attach_files *files) {
    struct error result;
    text_make_printable(request->table_name, sizeof request->table_name);
    reload_from_memory(request->table_name, files->count == 1 ? files->fds[0] : -1, &result);
    client_reply(client, &result, NULL);
}

static void begin_join(struct client *client, const struct attach_join *join) {
    struct error why;
    if (attach_check_join(join, &why) == COLLD_OK && drain_admits(client->uid, join, &why))
        client->root =
            link_to((struct endpoint){join->root_address, (uint16_t)join->root_port}, &why);
    if (!client->root) {
        client_refuse(client, &why);
        return;
    }
    client->join = *join;
    client->since_ns = now_ns();
    client->state = CLIENT_JOINING;
    tell_root(client, CONTROL_JOIN);
}

/* A copy, since the rank can change the list. NULL if no group has that many ranks. */
static uint32_t *read_ranks(const struct client *client, uint64_t count) {
    const struct job *job = client->job;
    if (count == 0 || count > job->join.size)
        return NULL;
    uint32_t local_rank = job->seats[client->join.rank].local_rank;
    const volatile uint32_t *list = hall_rank_list(job->share->hall, job->join.size, local_rank);
    uint32_t *ranks = must_allocate(count, sizeof *ranks);
    for (uint32_t i = 0; i < count; i++)
        ranks[i] = list[i];
    return ranks;
}

static void open_group(struct client *client, const struct attach_request *request) {
    uint32_t *ranks = read_ranks(client, request->open.rank_count);
    struct group_wish wish = {request->group, request->open.ledger, ranks,
                              (uint32_t)request->open.rank_count};
    struct error why;
    struct group *group = group_enter(client->job, &wish, client->join.rank, &why);
    free(ranks);
    if (!group) {
        client_reply(client, &why, NULL);
        return;
    }
    struct attach_files files = {2, {group->charter_fd, group->board_fd}};
    client_reply(client, &SUCCESS, &files);
    group_close_files_if_unneeded(group);
}

static void enter_council(struct client *client, struct group *group,
                          const struct attach_request *request) {
    struct error why;
    enum motion motion = request->kind == ATTACH_SHRINK ? MOTION_SHRINK : MOTION_AGREE;
    int line = council_enter(group, client->join.rank, motion, request->succeeded, &why);
    struct attach_files files = {line >= 0, {line}};
    client_reply(client, line >= 0 ? &SUCCESS : &why, &files);
    attach_files_close(&files);
}

static void leave(struct client *client) {
    job_lose_rank(client->job, client->join.rank, DEPARTURE_LEFT);
    client->state = CLIENT_ATTACHED;
    client_reply(client, &SUCCESS, NULL);
}

static void take_notice(struct client *client, struct group *group, struct attach_request *notice) {
    if (notice->kind == ATTACH_GROUP_CLOSE) {
        group_lose_rank(group, client->join.rank, DEPARTURE_FREED);
        councils_reconsider(client->job);
    } else if (notice->kind == ATTACH_GROUP_WATCH) {
        group_watch_departures(group);
    } else if (notice->kind == ATTACH_GROUP_OVERDUE) {
        group_report_overdue(group, notice->operation);
    } else if (notice->failure.status != COLLD_OK) {
        text_make_printable(notice->failure.text, sizeof notice->failure.text);
        group_fail_everywhere(group, notice->operation, &notice->failure);
    }
}

static bool serve_rank(struct client *client, struct attach_request *request) {
    struct group *group = index_find(&client->job->groups_by_id, request->group);
    switch (request->kind) {
    case ATTACH_GROUP_OPEN:
        open_group(client, request);
        return true;
    case ATTACH_AGREE:
    case ATTACH_SHRINK:
        if (group)
            enter_council(client, group, request);
        return group != NULL;
    case ATTACH_LEAVE:
        leave(client);
        return true;
    case ATTACH_GROUP_CLOSE:
    case ATTACH_GROUP_FAIL:
    case ATTACH_GROUP_WATCH:
    case ATTACH_GROUP_OVERDUE:
        if (group)
            take_notice(client, group, request);
        return true;
    default:
        return false;
    }
}

/* Returns false if the request is out of turn. */
static bool serve(struct client *client, struct attach_request *request,
                  const struct attach_files *files) {
    if (client->state == CLIENT_RUNNING)
        return serve_rank(client, request);
    if (client->state != CLIENT_ATTACHED)
        return false;
    if (request->kind == ATTACH_ADDRESS)
        tell_address(client);
    else if (request->kind == ATTACH_DRAIN)
        drain(client, request->drain);
    else if (request->kind == ATTACH_TABLE)
        load_table(client, request, files);
    else if (request->kind == ATTACH_JOIN)
        begin_join(client, &request->join);
    else
        return inquiry_submit(client, request);
    return true;
}

static void take_request(struct client *client, int fd) {
    struct attach_request request;
    struct attach_files files;
    ssize_t got = attach_receive(fd, &request, sizeof request, &files);
    bool served = got == sizeof request && request.version == PROTOCOL_VERSION &&
                  serve(client, &request, &files);
    attach_files_close(&files);
    if (served)
        return;
    if (got > 0) {
        /* The reply's own version tells a client of another version what is wrong. */
        struct error why;
        error_set(&why, COLLD_ERR_REFUSED, "the daemon does not understand this request");
        client_reply(client, &why, NULL);
    }
    destroy(client);
}

/* Only a table comes as a file, and the daemon touches none but an administrator's. */
static void on_request(evutil_socket_t fd, short what, void *argument) {
    (void)what;
    static const struct error NO_FILES = {COLLD_ERR_REFUSED,
                                          "only root and the daemon's user may load a table"};
    struct client *client = argument;
    enum next_message next = discard_peek(fd);
    if (next == NEXT_BRINGS_FILES && !service_is_administrator(client->uid)) {
        client_reply(client, &NO_FILES, NULL);
        destroy(client);
    } else if (next == NEXT_UNREADABLE) {
        destroy(client);
    } else if (next != NEXT_NOT_YET) {
        take_request(client, fd);
    }
}

/* Its last notices are still to be read, and then the socket ends. */
static void on_exit_of(evutil_socket_t fd, short what, void *argument) {
    (void)fd, (void)what;
    struct client *client = argument;
    event_del(client->exit);
    shutdown(event_get_fd(client->socket), SHUT_RDWR);
}

static struct event *watch(int fd, event_callback_fn callback, struct client *client) {
    struct event *event = must(event_new(service.base, fd, EV_READ | EV_PERSIST, callback, client));
    event_add(event, NULL);
    return event;
}

static bool is_within_quota(int fd, uid_t uid) {
    struct attach_reply reply = {.version = PROTOCOL_VERSION};
    if (quota_of(uid)->clients >= MAX_USER_CLIENTS)
        error_set(&reply.result, COLLD_ERR_RESOURCE,
                  "a user can have %d processes attached to the daemon on %s; end some",
                  MAX_USER_CLIENTS, service.card.node.host);
    else if (unread_admits(uid, &reply.result))
        return true;
    attach_send(fd, &reply, sizeof reply, NULL);
    return false;
}

void client_accept(int fd, struct endpoint unused) {
    (void)unused;
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 ||
        !is_within_quota(fd, peer.uid)) {
        discard_socket(fd);
        return;
    }
    struct client *client = must_allocate(1, sizeof *client);
    client->id = ++last_id;
    client->uid = peer.uid;
    client->pid = peer.pid;
    client->socket = watch(fd, on_request, client);
    /* It fails for a process in another PID namespace, which leaves only the socket to go by. */
    int pidfd = (int)syscall(SYS_pidfd_open, peer.pid, 0);
    if (pidfd >= 0)
        client->exit = watch(pidfd, on_exit_of, client);
    quota_of(client->uid)->clients++;
    index_add(&clients_by_id, &client->id);
    LIST_INSERT_HEAD(&clients, client, among_all);
}

void client_apologize(int fd) {
    struct attach_reply reply = {.version = PROTOCOL_VERSION};
    error_set(&reply.result, COLLD_ERR_RESOURCE,
              "the daemon on %s cannot take another client (%s); raise its ulimit -n",
              service.card.node.host, strerror(EMFILE));
    attach_send(fd, &reply, sizeof reply, NULL);
    discard_socket(fd);
}

void clients_link_broken(struct link *link, const struct error *why) {
    struct client *client;
    LIST_FOREACH (client, &clients, among_all)
        if (client->state == CLIENT_JOINING && client->root == link)
            client_refuse(client, why);
}

void clients_clear(void) {
    for (struct client *client; (client = index_any(&clients_by_id));)
        destroy(client);
}
