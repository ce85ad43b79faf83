/* A job that has nothing to do with a fault, and must not notice it. */
#pragma once

#include "tests/support/ranks.h"

/* Its data repeats this text, which no other job may ever see. */
#define BYSTANDER_SECRET "top!secret?bytes"

struct bystander;

/* Returns when the job is running. */
struct bystander *bystander_start(const struct cluster *cluster, const char *placement);

/* Has it make a last call. Fails the test unless all its calls gave the right result. */
void bystander_finish(struct bystander *bystander);
