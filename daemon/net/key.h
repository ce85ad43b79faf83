/* The cluster key, which is all that daemons need to trust each other. */
#pragma once

#include "proto/error.h"

enum { KEY_BYTES = 32 };

struct key {
    uint8_t bytes[KEY_BYTES];
};

/* A daemon may hold two, so that the key can be changed node by node. */
enum { MAX_KEYS = 2 };

struct keyring {
    size_t count;
    struct key keys[MAX_KEYS];
};

/* Hashes a file of 32 or more bytes that only its owner can use. */
colld_status key_load(struct key *key, const char *path, struct error *error);
