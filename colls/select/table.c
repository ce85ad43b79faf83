#include "colls/select/table.h"

#include "colls/plan/array.h"
#include "colls/select/parse.h"
#include "colls/select/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The build embeds their files. */
extern const char default_table_text[];
extern const char mvapich2_stampede_table_text[];

static const struct shipped_table {
    const char *name;
    const char *text;
} shipped_tables[] = {
    {BUILT_IN, default_table_text},
    {"mvapich2-stampede", mvapich2_stampede_table_text},
};

struct table {
    char *name;
    char *text; /* With a terminator beyond its `bytes`. */
    size_t bytes;
    const char *body;
    struct rule *rules; /* Its own, and then those of the built-in table. */
    size_t own_count;
    size_t count;
};

/* Puts the place before the cause in `error`. Of a long name only the end is kept. */
static bool locate(struct error *error, const char *name, uint32_t line) {
    size_t length = strlen(name);
    size_t dropped = length - MIN(length, ERROR_TEXT_BYTES / 3);
    char number[16] = "";
    if (line > 0)
        snprintf(number, sizeof number, ":%" PRIu32, line);
    error_set(error, error->status, "%s%s%s: %s", dropped ? "..." : "", name + dropped, number,
              error->text);
    return false;
}

static void *refuse(struct error *error, colld_status status, const char *name, const char *cause) {
    error_set(error, status, "%s", cause);
    locate(error, name, 0);
    return NULL;
}

static void *refuse_size(struct error *error, const char *name) {
    error_set(error, COLLD_ERR_RESOURCE, "a table may have at most %zu MiB", MAX_TABLE_BYTES / MIB);
    locate(error, name, 0);
    return NULL;
}

static bool read_version(struct scanner *scanner) {
    uint64_t version;
    if (!scanner_accept(scanner, TABLE_FORMAT))
        return SCANNER_FAIL(scanner, "a table must begin with the line \"%s %d\"", TABLE_FORMAT,
                            TABLE_VERSION);
    if (!scanner_number(scanner, &version))
        return false;
    if (version != TABLE_VERSION)
        return SCANNER_FAIL(scanner,
                            "the format's version is %" PRIu64 ", but colld %s reads only %d",
                            version, COLLD_VERSION, TABLE_VERSION);
    return scanner_at_end(scanner) || scanner_refuse(scanner, "the end of the line", NULL, 0);
}

static bool read_rule(struct table *table, struct scanner *scanner, const char *source,
                      uint32_t line) {
    struct rule *rules = array_grow(table->rules, (int)table->count, sizeof *rules);
    if (!rules) {
        error_set(scanner->error, COLLD_ERR_RESOURCE, "out of memory");
        return false;
    }
    table->rules = rules;
    struct rule *rule = &table->rules[table->count++];
    *rule = rule_empty(line);
    rule->source = source;
    return parse_rule(scanner, rule);
}

static const char *skip_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static bool read_lines(struct table *table, const char *name, const char *text,
                       struct error *error) {
    bool versioned = false;
    text = skip_prefix(text, BYTE_ORDER_MARK);
    for (uint32_t line = 1; *text; line++) {
        size_t length = strcspn(text, "\r\n");
        struct scanner scanner = scanner_start(text, length, error);
        text = skip_prefix(skip_prefix(text + length, "\r"), "\n");
        if (scanner_at_end(&scanner))
            continue;
        if (versioned ? !read_rule(table, &scanner, name, line) : !read_version(&scanner))
            return locate(error, name, line);
        versioned = true;
        if (!table->body)
            table->body = text;
    }
    struct scanner nothing = scanner_start("", 0, error);
    return versioned || read_version(&nothing) || locate(error, name, 1);
}

struct table *table_parse(const char *name, const char *text, size_t bytes, struct error *error) {
    if (bytes > MAX_TABLE_BYTES)
        return refuse_size(error, name);
    if (memchr(text, '\0', bytes))
        return refuse(error, COLLD_ERR_INVALID, name,
                      "it holds a zero byte; a table is text in UTF-8, not UTF-16");

    struct table *table = malloc(sizeof *table);
    if (table)
        *table = (struct table){.name = strdup(name), .text = strndup(text, bytes), .bytes = bytes};
    if (!table || !table->name || !table->text) {
        table_destroy(table);
        return refuse(error, COLLD_ERR_RESOURCE, name, "out of memory");
    }

    bool valid = read_lines(table, table->name, table->text, error);
    table->own_count = table->count;
    if (valid && read_lines(table, BUILT_IN, default_table_text, error))
        return table;
    table_destroy(table);
    return NULL;
}

struct table *table_default(struct error *error) {
    return table_load(BUILT_IN, error);
}

static struct table *table_read(const char *path, int file, struct error *error) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return refuse(error, COLLD_ERR_INVALID, path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return refuse(error, COLLD_ERR_INVALID, path, "a table must be a regular file");
    if (status.st_size > MAX_TABLE_BYTES)
        return refuse_size(error, path);

    char *text = malloc(status.st_size + 1);
    ssize_t bytes = text ? read(file, text, status.st_size + 1) : -1;
    struct table *table;
    if (bytes == status.st_size)
        table = table_parse(path, text, bytes, error);
    else
        table = refuse(error, COLLD_ERR_INVALID, path,
                       bytes < 0 ? strerror(errno) : "its size changed while it was read");
    free(text);
    return table;
}

struct table *table_load(const char *path, struct error *error) {
    for (size_t i = 0; i < ARRAY_LEN(shipped_tables); i++) {
        const struct shipped_table *shipped = &shipped_tables[i];
        if (strcmp(path, shipped->name) == 0)
            return table_parse(shipped->name, shipped->text, strlen(shipped->text), error);
    }
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file < 0)
        return refuse(error, COLLD_ERR_INVALID, path, strerror(errno));
    struct table *table = table_read(path, file, error);
    close(file);
    return table;
}

void table_destroy(struct table *table) {
    if (!table)
        return;
    free(table->name);
    free(table->text);
    free(table->rules);
    free(table);
}

const char *table_name(const struct table *table) {
    return table->name;
}

bool table_is_built_in(const struct table *table) {
    return strcmp(table->name, BUILT_IN) == 0;
}

const char *table_body(const struct table *table) {
    return table->body;
}

const char *table_text(const struct table *table, size_t *bytes) {
    *bytes = table->bytes;
    return table->text;
}

struct rules table_rules(const struct table *table) {
    return (struct rules){table->rules, table->own_count};
}

struct rules table_fallback_rules(const struct table *table) {
    return (struct rules){table->rules + table->own_count, table->count - table->own_count};
}
