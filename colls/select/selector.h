/* Turns a table into the decisions for one group. */
#pragma once

#include "colls/algorithms/catalogue.h"
#include "colls/select/table.h"

/* For each call the first rule that matches wins, and the built-in table covers what `table` does
 * not. `forced` is the value of COLLD_ALGORITHM, or "". Fails if that is malformed, or if a
 * collective would have more than MAX_CHOICE_RANGES ranges. Only the entries in use are written. */
colld_status selector_decide(const struct table *table, const struct group_shape *shape,
                             const char *forced, struct choices *choices, struct error *error);

/* The steps of selector_decide, for those who want to know why. The table must outlive it. */
struct selector;

struct selector *selector_create(const struct table *table, const struct group_shape *shape,
                                 const char *forced, struct error *error);
void selector_destroy(struct selector *selector);

struct decision {
    struct interval bytes;
    const struct rule
        *rules[ASPECTS]; /* They last as long as the selector. ASPECT_LOCAL may have none. */
    int named;           /* The rule's algorithm, which may have given way. */
    struct situation situation;
    struct choice choice;
};

/* Turns to one kind of call, whose decisions selector_at then gives. */
void selector_focus(struct selector *selector, enum collective collective, bool ordered);
void selector_focus_in_place(struct selector *selector, enum collective collective, bool ordered);
struct decision selector_at(const struct selector *selector, uint64_t bytes);

/* Whether they do the same, whatever their sizes. */
bool choices_agree(const struct choice *a, const struct choice *b);

struct situation shape_situation(const struct group_shape *shape, enum collective collective,
                                 bool ordered, bool flat);
