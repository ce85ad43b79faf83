/* The messages between a process and its node's daemon, over a SOCK_SEQPACKET Unix socket. A
 * request gets one prompt reply, unless it is a notice. Only one request brings a descriptor. */
#pragma once

#include "proto/error.h"

enum attach_kind {
    ATTACH_ADDRESS = 1, /* The reply's text is the daemon's "address:port", or empty. */
    /* Inquiries. The reply brings a stream of JSON, and then of a NUL and data if there is any. */
    ATTACH_STATUS,
    ATTACH_CLUSTER,
    ATTACH_WHY,
    ATTACH_TOP,
    ATTACH_TRACE,
    ATTACH_ABORT,

    ATTACH_DRAIN,
    ATTACH_TABLE,      /* Brings a file with the text of a new table. */
    ATTACH_JOIN,       /* The reply brings the world's charter and board, then the job's files. */
    ATTACH_GROUP_OPEN, /* Its ranks are in the hall. The reply brings a charter and a board. */
    ATTACH_LEAVE,
    /* The reply brings a socket, on which the verdict comes as a second reply. For a shrink that
     * brings a file of the survivors' world ranks. */
    ATTACH_AGREE,
    ATTACH_SHRINK,

    /* Notices. */
    ATTACH_GROUP_CLOSE,
    ATTACH_GROUP_FAIL,    /* This rank has found a failure, which the others must hear of. */
    ATTACH_GROUP_WATCH,   /* The charter is to show which ranks have ended the group. */
    ATTACH_GROUP_OVERDUE, /* The node that an operation waits for is to name the rank and fail it.
                           */
};

/* The order of the descriptors in a reply. One eventfd for each lane comes last. */
enum { FILE_CHARTER, FILE_BOARD, FILE_HALL, FILE_HEAP, FILE_FIRST_LANE };
enum { MAX_ATTACH_FILES = FILE_FIRST_LANE + MAX_LANES };

struct attach_join {
    char job[JOB_NAME_BYTES];
    char algorithm[ALGORITHM_TEXT_BYTES];
    uint32_t rank;
    uint32_t size;
    uint32_t root_address; /* IPv4, in network order. */
    uint32_t root_port;    /* 0: this daemon is the root. */
    uint32_t timeout_ms;
    uint32_t has_fallback;
};

/* Whether the name, rank and size make sense. */
colld_status attach_check_join(const struct attach_join *join, struct error *error);

enum { MAX_PATIENCE_MS = 600 * 1000 };

struct attach_inquiry {
    char job[JOB_NAME_BYTES]; /* A name or an id. Empty for all of the user's. */
    char reason[256];         /* For an abort. */
    uint32_t patience_ms;     /* With other daemons. */
};

enum drain_order { DRAIN_START, DRAIN_IF_IDLE, DRAIN_CANCEL };

/* Both begin with the version, in every version. */
struct attach_request {
    uint32_t version;
    uint32_t kind;
    uint64_t group;
    uint64_t operation; /* The first that fails. */
    union {
        struct attach_join join;
        struct error failure;
        struct {
            uint64_t rank_count;
            uint64_t ledger; /* That keeps its faults: its parent's, or a shrink's. */
        } open;
        struct attach_inquiry inquiry;
        uint32_t drain;
        uint32_t succeeded;
        char table_name[ERROR_TEXT_BYTES / 2];
    };
};

struct attach_reply {
    uint32_t version;
    struct error result;
    uint64_t verdict; /* Whether all succeeded, or the id of the survivors' group and its ledger. */
};

struct attach_files {
    int count;
    int fds[MAX_ATTACH_FILES];
};

/* `path` NULL means $COLLD_SOCKET or the default. Returns the socket, or -1 with `error` set. */
int attach_connect(const char *path, struct error *error);

/* Sends `request` and waits for the reply, whose status and text go to `result`. The caller closes
 * `files`, which may be NULL. */
colld_status attach_call(int socket, struct attach_request *request, struct error *result,
                         struct attach_files *files);

/* Has the daemon replace its table. On success the result's text is the daemon's host. */
colld_status attach_load_table(int socket, const char *name, const char *text, size_t bytes,
                               struct error *result);

/* The two halves of a call. A daemon that does not answer in time is hung up on. */
colld_status attach_notify(int socket, struct attach_request *request, struct error *result);
colld_status attach_read_reply(int socket, struct attach_reply *reply, struct attach_files *files);
void attach_set_timeout(int socket, uint64_t timeout_ms);

/* One message each way, for the daemon's side too. They return as sendmsg and recvmsg do, with
 * `bytes` + 1 for a message that is too long. */
ssize_t attach_send(int socket, const void *message, size_t bytes,
                    const struct attach_files *files);
ssize_t attach_receive(int socket, void *message, size_t bytes, struct attach_files *files);

void attach_files_close(struct attach_files *files);
