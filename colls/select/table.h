/* A threshold table: rules that choose an algorithm. docs/tables.md gives the file format. */
#pragma once

#include "colls/select/rule.h"
#include "proto/error.h"

struct table;

/* All return NULL with `error` set. An error in the text names the file, the line and the cause.
 * `path` may also be the name of a table that ships with colld. */
struct table *table_load(const char *path, struct error *error);
struct table *table_parse(const char *name, const char *text, size_t bytes, struct error *error);
struct table *table_default(struct error *error);

void table_destroy(struct table *table);

/* The path that it was loaded from, or "built-in". */
const char *table_name(const struct table *table);
bool table_is_built_in(const struct table *table);

/* The text that it was parsed from, which is also how it travels between daemons. */
const char *table_text(const struct table *table, size_t *bytes);

/* The part of that text after the version line. */
const char *table_body(const struct table *table);

/* The rules in its text, and those of the built-in table, which are tried after them. */
struct rules table_rules(const struct table *table);
struct rules table_fallback_rules(const struct table *table);

enum { MAX_TABLE_BYTES = 16 << 20 };

#define TABLE_FORMAT "colld-table"
enum { TABLE_VERSION = 1 };
