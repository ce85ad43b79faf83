#include "proto/attach.h"

#include "proto/memfd.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_MS = 30000 };

union file_control {
    struct cmsghdr header;
    char space[CMSG_SPACE(MAX_ATTACH_FILES * sizeof(int))];
};

colld_status attach_check_join(const struct attach_join *join, struct error *error) {
    if (!join->job[0] || !memchr(join->job, 0, sizeof join->job) ||
        !memchr(join->algorithm, 0, sizeof join->algorithm))
        return error_set(error, COLLD_ERR_INVALID, "the job needs a name of 1 to %d bytes",
                         JOB_NAME_BYTES - 1);
    if (join->size < 1 || join->size > MAX_RANKS)
        return error_set(error, COLLD_ERR_INVALID, "a job has 1 to %d ranks, not %d", MAX_RANKS,
                         (int)join->size);
    if (join->rank >= join->size)
        return error_set(error, COLLD_ERR_INVALID, "rank %d is not one of the ranks 0 to %u",
                         (int)join->rank, join->size - 1);
    return COLLD_OK;
}

void attach_set_timeout(int socket, uint64_t timeout_ms) {
    struct timeval timeout = {(time_t)(timeout_ms / 1000), (suseconds_t)(timeout_ms % 1000 * 1000)};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

int attach_connect(const char *path, struct error *error) {
    if (!path)
        path = getenv("COLLD_SOCKET");
    if (!path || !path[0])
        path = DEFAULT_SOCKET;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        error_set(error, COLLD_ERR_INVALID, "a socket path has at most %zu bytes; shorten %s",
                  sizeof address.sun_path - 1, path);
        return -1;
    }
    memcpy(address.sun_path, path, strlen(path));

    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        error_set(error, COLLD_ERR_RESOURCE, "cannot make a socket (%s); check ulimit -n",
                  strerror(errno));
        return -1;
    }
    attach_set_timeout(fd, DEFAULT_TIMEOUT_MS);
    if (TEMP_FAILURE_RETRY(connect(fd, (void *)&address, sizeof address)) == 0)
        return fd;
    error_set(error, COLLD_ERR_NO_DAEMON,
              "no daemon answers at %s (%s); start colld on this node, set COLLD_SOCKET to its "
              "socket, or use colldctl run",
              path, strerror(errno));
    close(fd);
    return -1;
}

ssize_t attach_send(int socket, const void *message, size_t bytes,
                    const struct attach_files *files) {
    struct iovec body = {(void *)message, bytes};
    struct msghdr header = {.msg_iov = &body, .msg_iovlen = 1};
    union file_control control = {.space = {0}};
    if (files && files->count > 0) {
        size_t file_bytes = (size_t)files->count * sizeof(int);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        control.header.cmsg_len = CMSG_LEN(file_bytes);
        memcpy(CMSG_DATA(&control.header), files->fds, file_bytes);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(file_bytes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &header, MSG_NOSIGNAL));
}

ssize_t attach_receive(int socket, void *message, size_t bytes, struct attach_files *files) {
    struct iovec body = {message, bytes};
    union file_control control;
    struct msghdr header = {.msg_iov = &body,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    files->count = 0;
    ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &header, MSG_CMSG_CLOEXEC));
    if (got < 0)
        return got;

    struct cmsghdr *rights = CMSG_FIRSTHDR(&header);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
        files->count = (int)((rights->cmsg_len - CMSG_LEN(0)) / sizeof(int));
        memcpy(files->fds, CMSG_DATA(rights), (size_t)files->count * sizeof(int));
    }
    if (header.msg_flags & MSG_CTRUNC) {
        attach_files_close(files);
        errno = EMFILE;
        return -1;
    }
    return header.msg_flags & MSG_TRUNC ? (ssize_t)bytes + 1 : got;
}

void attach_files_close(struct attach_files *files) {
    while (files->count > 0)
        close(files->fds[--files->count]);
}

static colld_status hang_up_on_silence(int socket, struct error *error) {
    shutdown(socket, SHUT_RDWR);
    return error_set(error, COLLD_ERR_NO_DAEMON,
                     "this node's daemon does not answer; check colld, then restart the job");
}

static colld_status check_reply(int socket, struct attach_reply *reply, ssize_t got) {
    struct error *result = &reply->result;
    if (got < 0 && errno == EMFILE)
        return error_set(result, COLLD_ERR_RESOURCE, "out of file descriptors; raise ulimit -n");
    if (got < 0 && errno == EAGAIN)
        return hang_up_on_silence(socket, result);
    if (got < (ssize_t)sizeof reply->version)
        return error_set(result, COLLD_ERR_NO_DAEMON,
                         "this node's daemon has stopped; restart colld, then the job");
    if (reply->version != PROTOCOL_VERSION || got != sizeof *reply)
        return error_set(result, COLLD_ERR_REFUSED,
                         "the daemon speaks protocol %u and this program %d; use the client "
                         "library that was installed with the daemon",
                         reply->version, PROTOCOL_VERSION);
    text_make_printable(result->text, sizeof result->text);
    return result->status;
}

colld_status attach_read_reply(int socket, struct attach_reply *reply, struct attach_files *files) {
    struct attach_files received;
    ssize_t got = attach_receive(socket, reply, sizeof *reply, &received);
    /* A daemon that closes with a request unread causes a reset, which comes before its reason. */
    if (got < 0 && errno == ECONNRESET)
        got = attach_receive(socket, reply, sizeof *reply, &received);
    if (check_reply(socket, reply, got) != COLLD_OK || !files)
        attach_files_close(&received);
    if (files)
        *files = received;
    return reply->result.status;
}

static colld_status send_request(int socket, struct attach_request *request,
                                 const struct attach_files *files, struct error *result) {
    request->version = PROTOCOL_VERSION;
    /* A daemon that has closed the socket may have left its reason there. */
    if (attach_send(socket, request, sizeof *request, files) >= 0 || errno == EPIPE ||
        errno == ECONNRESET)
        return COLLD_OK;
    if (errno == EAGAIN)
        return hang_up_on_silence(socket, result);
    return error_set(result, COLLD_ERR_RESOURCE, "cannot write to this node's daemon (%s)",
                     strerror(errno));
}

colld_status attach_notify(int socket, struct attach_request *request, struct error *result) {
    return send_request(socket, request, NULL, result);
}

static colld_status await_result(int socket, struct error *result, struct attach_files *files) {
    struct attach_reply reply;
    attach_read_reply(socket, &reply, files);
    *result = reply.result;
    return result->status;
}

colld_status attach_call(int socket, struct attach_request *request, struct error *result,
                         struct attach_files *files) {
    if (attach_notify(socket, request, result) != COLLD_OK)
        return result->status;
    return await_result(socket, result, files);
}

colld_status attach_load_table(int socket, const char *name, const char *text, size_t bytes,
                               struct error *result) {
    struct attach_request request = {.kind = ATTACH_TABLE};
    struct attach_files files = {1, {memfd_from_bytes("colld-table", text, bytes)}};
    if (files.fds[0] < 0)
        return error_set(result, COLLD_ERR_RESOURCE, "cannot copy the table (%s)", strerror(errno));
    snprintf(request.table_name, sizeof request.table_name, "%s", name);
    colld_status status = send_request(socket, &request, &files, result);
    attach_files_close(&files);
    return status == COLLD_OK ? await_result(socket, result, NULL) : status;
}
