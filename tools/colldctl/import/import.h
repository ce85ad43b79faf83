/* What the readers of other libraries' files share: the rules so far, and what had to be left out.
 */
#pragma once

#include "colls/algorithms/catalogue.h"
#include "colls/select/table.h"

#include <jansson.h>
#include <stdio.h>

struct import {
    const char *name; /* Of the file. */
    enum library library;
    bool two_level;  /* Run the algorithms among nodes, though the file means among ranks. */
    const char *cpu; /* Keep only sections for this vendor or model, unless NULL. */

    int line;        /* Where the reader is: a line, or with 0, */
    char path[1024]; /* a place in a JSON document. */
    struct error error;

    struct rule_list {
        struct rule *rules; /* They never overlap. */
        const struct region **regions;
        int count;
    } lists[COLLECTIVES];
    uint64_t steps_left;
    json_t *omissions; /* The keys of an object, which keeps their order and drops repeats. */
};

/* Each takes the text of a file, and returns false with the import's error set. */
bool ompi_read(struct import *import, const char *text);
bool ucc_read(struct import *import, const char *text);
bool mpich_read(struct import *import, const char *text);

void import_init(struct import *import);
void import_fini(struct import *import);

/* Both put the reader's place before the text. The first returns false. */
bool import_fail(struct import *import, const char *format, ...) PRINTF_LIKE(2, 3);
void import_omit(struct import *import, const char *format, ...) PRINTF_LIKE(2, 3);

/* Returns NULL with the error set. */
json_t *import_parse_json(struct import *import, const char *text);

/* Adds a step to the path. Returns what import_leave needs to take it off. */
size_t import_enter(struct import *import, const char *format, ...) PRINTF_LIKE(2, 3);
void import_leave(struct import *import, size_t before);

/* A rule that leaves `calls` to the built-in table, until import_choose gives it an algorithm. */
struct rule import_rule(enum collective collective, const struct region *calls);

/* `name` is the library's own. Returns false if colld does not know it. */
bool import_choose(const struct import *import, struct rule *rule, const char *name);

/* Both take the nearest value that colld allows, and list any difference. */
void import_set_radix(struct import *import, struct rule *rule, uint64_t radix);
void import_set_chunk(struct import *import, struct rule *rule, uint64_t bytes);

/* Gives the rule those of its calls that no earlier rule took. Both return false on an error, and
 * the second lists an algorithm that gets no calls. */
bool import_offer(struct import *import, const struct rule *rule);
bool import_add(struct import *import, const struct rule *rule);

void import_write(FILE *stream, const struct import *import);

/* NULL if there is none. */
const char *list_item(const char *const *list, size_t capacity, uint64_t index);
