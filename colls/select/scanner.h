/* Reads one line of a table as words, numbers and signs. Letter case never matters. */
#pragma once

#include "proto/error.h"

enum { TOKEN_BYTES = 64 };

/* Cut short if need be, which leaves it longer than any name or number. Empty at the end. */
struct token {
    char text[TOKEN_BYTES];
};

struct scanner {
    struct token token; /* The next one. */
    const char *rest;
    const char *end;
    struct error *error;
};

/* A '#' ends the text early. */
struct scanner scanner_start(const char *text, size_t bytes, struct error *error);
void scanner_advance(struct scanner *scanner);

/* Makes one token of the next `count`. */
void scanner_join(struct scanner *scanner, int count);

static inline bool scanner_at_end(const struct scanner *scanner) {
    return scanner->token.text[0] == '\0';
}

/* Whether the next token is `word`. The second also moves past it. */
bool scanner_at(const struct scanner *scanner, const char *word);
bool scanner_accept(struct scanner *scanner, const char *word);

/* Whether the token after the next is `word`. */
bool scanner_followed_by(const struct scanner *scanner, const char *word);

/* The rest return false when they have set the error. `what` describes what was expected. */
bool scanner_name(struct scanner *scanner, const char *what, const char *const *names, size_t count,
                  size_t *index);
bool scanner_number(struct scanner *scanner, uint64_t *value);
bool scanner_size(struct scanner *scanner, uint64_t *bytes);

/* Says that the next token is not `what`, and suggests the nearest of `names`, if any. */
bool scanner_refuse(struct scanner *scanner, const char *what, const char *const *names,
                    size_t count);

#define SCANNER_FAIL(scanner, ...) \
    (error_set((scanner)->error, COLLD_ERR_INVALID, __VA_ARGS__), false)

/* For a token shorter than TOKEN_BYTES. NULL if it would have to lose half its letters. */
const char *nearest_name(const char *token, const char *const *names, size_t count);
