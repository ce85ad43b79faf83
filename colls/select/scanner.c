#include "colls/select/scanner.h"

#include "colls/select/region.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_NAMES_LISTED = 20 };

/* The length of the sign that starts at `text`, or 0. A hyphen alone belongs to a word. */
static size_t sign_length(const char *text, const char *end) {
    int second = text + 1 < end ? text[1] : '\0';
    switch (text[0]) {
    case '-':
        return second == '>' ? 2 : 0;
    case '<':
    case '>':
    case '=':
        return second == '=' ? 2 : 1;
    default:
        return text[0] == ',' || text[0] == ':';
    }
}

static bool is_blank(char c) {
    return isspace((unsigned char)c);
}

static void token_append(struct token *token, const char *text, size_t length) {
    size_t used = strlen(token->text);
    length = MIN(length, TOKEN_BYTES - 1 - used);
    memcpy(token->text + used, text, length);
    token->text[used + length] = '\0';
}

void scanner_advance(struct scanner *scanner) {
    const char *first = scanner->rest;
    const char *end = scanner->end;
    while (first < end && is_blank(*first))
        first++;

    const char *last = first < end ? first + sign_length(first, end) : end;
    if (last == first)
        while (last < end && !is_blank(*last) && sign_length(last, end) == 0)
            last++;

    scanner->token.text[0] = '\0';
    token_append(&scanner->token, first, last - first);
    scanner->rest = last;
}

struct scanner scanner_start(const char *text, size_t bytes, struct error *error) {
    const char *comment = memchr(text, '#', bytes);
    struct scanner scanner = {
        .rest = text, .end = comment ? comment : text + bytes, .error = error};
    scanner_advance(&scanner);
    return scanner;
}

void scanner_join(struct scanner *scanner, int count) {
    struct token joined = scanner->token;
    while (--count > 0) {
        scanner_advance(scanner);
        token_append(&joined, scanner->token.text, strlen(scanner->token.text));
    }
    scanner->token = joined;
}

bool scanner_at(const struct scanner *scanner, const char *word) {
    return strcasecmp(scanner->token.text, word) == 0;
}

bool scanner_accept(struct scanner *scanner, const char *word) {
    bool found = scanner_at(scanner, word);
    if (found)
        scanner_advance(scanner);
    return found;
}

bool scanner_followed_by(const struct scanner *scanner, const char *word) {
    struct scanner ahead = *scanner;
    scanner_advance(&ahead);
    return scanner_at(&ahead, word);
}

/* The fewest letters to add, drop or change to turn a token into a name. */
static size_t edit_distance(const char *token, const char *name) {
    size_t length = strlen(token);
    size_t row[TOKEN_BYTES];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (tolower((unsigned char)token[i - 1]) != *name);
            size_t added_or_dropped = MIN(row[i], row[i - 1]) + 1;
            diagonal = row[i];
            row[i] = MIN(changed, added_or_dropped);
        }
    }
    return row[length];
}

const char *nearest_name(const char *token, const char *const *names, size_t count) {
    const char *nearest = NULL;
    size_t least = strlen(token) / 2 + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(token, names[i]);
        if (distance < least) {
            least = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

bool scanner_refuse(struct scanner *scanner, const char *what, const char *const *names,
                    size_t count) {
    struct error *error = scanner->error;
    if (scanner_at_end(scanner))
        error_set(error, COLLD_ERR_INVALID, "expected %s, but nothing follows", what);
    else
        error_set(error, COLLD_ERR_INVALID, "expected %s, not \"%s\"", what, scanner->token.text);

    const char *nearest = nearest_name(scanner->token.text, names, count);
    if (nearest)
        return SCANNER_FAIL(scanner, "%s; did you mean %s?", error->text, nearest);
    for (size_t i = 0; i < count && count <= MOST_NAMES_LISTED; i++)
        error_set(error, COLLD_ERR_INVALID, "%s%s %s", error->text, i ? "," : "; choose from",
                  names[i]);
    return false;
}

bool scanner_name(struct scanner *scanner, const char *what, const char *const *names, size_t count,
                  size_t *index) {
    for (*index = 0; *index < count; ++*index)
        if (scanner_accept(scanner, names[*index]))
            return true;
    return scanner_refuse(scanner, what, names, count);
}

/* The bytes in B, or in K, KB or KiB and so on. 0 if `text` is none of them. */
static uint64_t unit_bytes(const char *text) {
    static const char prefixes[] = "KMGT";
    if (strcasecmp(text, "B") == 0)
        return 1;
    const char *prefix = text[0] ? strchr(prefixes, toupper((unsigned char)text[0])) : NULL;
    if (!prefix || (text[1] && strcasecmp(text + 1, "B") != 0 && strcasecmp(text + 1, "iB") != 0))
        return 0;
    return KIB << 10 * (prefix - prefixes);
}

static bool scan_quantity(struct scanner *scanner, const char *what, bool has_unit,
                          uint64_t *value) {
    struct token number = scanner->token;
    char *suffix;
    uint64_t digits = strtoull(number.text, &suffix, 10);
    uint64_t unit = *suffix ? unit_bytes(suffix) : 1;
    if (!isdigit((unsigned char)number.text[0]) || unit == 0 || (*suffix && !has_unit))
        return scanner_refuse(scanner, what, NULL, 0);

    scanner_advance(scanner);
    uint64_t separate_unit = has_unit && !*suffix ? unit_bytes(scanner->token.text) : 0;
    if (separate_unit > 0) {
        unit = separate_unit;
        scanner_advance(scanner);
    }
    if (digits > LARGEST_NUMBER / unit || strlen(number.text) == TOKEN_BYTES - 1)
        return SCANNER_FAIL(scanner, "the number %s is too large", number.text);
    *value = digits * unit;
    return true;
}

bool scanner_number(struct scanner *scanner, uint64_t *value) {
    return scan_quantity(scanner, "a whole number", false, value);
}

bool scanner_size(struct scanner *scanner, uint64_t *bytes) {
    return scan_quantity(scanner, "a size such as 4096, 64K or 2MiB", true, bytes);
}
