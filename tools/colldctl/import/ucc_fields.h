/* One rule of a TUNE string: fields between ':', in any order, that are known by their shape. An
 * item of a list of radixes has the same form, with the radix where the score would be. */
#pragma once

#include "tools/colldctl/import/import.h"

enum { UCC_COLLECTIVES = 16, UCC_MOST_ALGORITHMS = 7, UCC_MOST_RANGES = 32 };

struct ucc_collective {
    const char *name;
    int collective;                              /* -1 if colld lacks it. */
    const char *algorithms[UCC_MOST_ALGORITHMS]; /* In the order of their numbers, from 0. */
};

extern const struct ucc_collective ucc_collectives[UCC_COLLECTIVES];

struct ucc_ranges {
    struct interval items[UCC_MOST_RANGES];
    int count;
};

/* A field that is missing matches everything. */
struct ucc_fields {
    unsigned collectives; /* A bit for each of ucc_collectives. */
    struct ucc_ranges sizes;
    struct ucc_ranges ranks;
    bool on_host;
    const char *score; /* This and the next are NULL if missing, or else point into the text. */
    const char *algorithm;
};

/* Cuts up `text`. Returns false with the import's error set. */
bool ucc_parse_fields(struct import *import, char *text, struct ucc_fields *fields);

/* "N" or "LOW-HIGH", with K, M or G, where HIGH may be "inf". Returns false if it is neither. */
bool ucc_parse_range(const char *text, struct interval *range);
