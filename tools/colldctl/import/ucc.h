/* UCC's settings, which the configuration file and the TUNE string's reader share. */
#pragma once

#include "tools/colldctl/import/ucc_fields.h"

struct ucc_setting {
    char *name;
    char *value;
    int line;
    int section; /* 0 before the first. */
    bool used;
};

struct ucc_settings {
    struct ucc_setting *items;
    int count;
};

#define UCC_PREFIX "UCC_TL_UCP_"

/* Adds the rules of a TUNE string for `groups`, with radixes from its section, or else section 0.
 */
bool ucc_read_tune(struct import *import, const struct ucc_settings *settings,
                   struct ucc_setting *tune, const struct region *groups);
