/* The part of the catalogue that a person asks for by name. */
#pragma once

#include "proto/collective.h"
#include "proto/error.h"

struct filter {
    int family; /* -1: any. */
    int algorithm;
};

/* `words` are [COLLECTIVE [ALGORITHM]]. Returns false with `error` set. */
bool filter_parse(struct filter *filter, int count, char *const *words, struct error *error);

bool filter_admits(struct filter filter, int algorithm);
