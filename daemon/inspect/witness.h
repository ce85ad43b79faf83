/* Answers the questions of daemons, this one among them. */
#pragma once

#include "daemon/inspect/question.h"

/* Returns false if the question is malformed. */
bool witness_receive(struct link *link, const void *body, size_t bytes);
