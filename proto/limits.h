/* The version and the stated limits. docs/daemon.md lists those that users can meet. */
#pragma once

#define COLLD_VERSION "0.1.0"
#define DEFAULT_SOCKET "/run/colld/colld.sock"

enum {
    PROTOCOL_VERSION = 5, /* Covers messages and shared-memory layouts. */
    DEFAULT_PORT = 7471,

    MAX_RANKS = 1 << 20,
    MAX_LOCAL_RANKS = 1024,
    MAX_GROUPS = 16384,     /* That a user has on one node at one time. */
    MAX_REQUESTS = 1 << 20, /* That a rank has at one time. */
    MAX_LANES = 16,
    MAX_OPERAND_BYTES = 64 << 10,
    MIN_CHUNK_BYTES = 1 << 10,
    MAX_CHUNK_BYTES = 512 << 10,

    /* Sizes of text fields, with the terminator. */
    JOB_NAME_BYTES = 128,
    HOST_NAME_BYTES = 72,
    ALGORITHM_TEXT_BYTES = 128,
    ERROR_TEXT_BYTES = 512,
};
