/* Finds what is probably a mistake in a table that is well formed. */
#pragma once

#include "colls/select/table.h"

enum flaw_kind {
    FLAW_GAP,         /* Some calls of a collective that the table has rules for match none. */
    FLAW_UNREACHABLE, /* No call matches a rule, or earlier rules take all that do. */
    FLAW_UNMET_NEED,  /* The rule's algorithm gives way in every call that the rule matches. */
    FLAW_UNCHECKED,   /* The table is too intricate to check to the end. */
    FLAW_KINDS
};

extern const char *const flaw_names[FLAW_KINDS];

struct flaw {
    enum flaw_kind kind;
    uint32_t line; /* For a gap, that of the collective's last rule. */
    char text[sizeof(struct rule_text) + 128];
};

typedef void flaw_visitor(const struct flaw *flaw, void *context);

/* Returns false if memory runs out. */
bool table_check(const struct table *table, flaw_visitor *visit, void *context);
