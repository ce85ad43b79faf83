#include "daemon/config.h"

#include "colls/select/scanner.h"
#include "colls/select/text_file.h"
#include "daemon/base/log.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_FILE_MIB = 1, MAX_MISTAKES = 20 };

struct reader {
    const char *path;
    struct settings *settings;
    struct settings overridden; /* Takes the values that an option replaces, to check them. */
    bool is_overridden[SETTINGS];
    char *rest;
    int line;
    bool awaits_setting; /* inih was given a line that it has not understood so far. */
    int lines[SETTINGS]; /* Where each was set. */
    int mistakes;
};

/* The settings point into these. */
static char values[SETTINGS][MAX_KEYS + 1][PATH_MAX];

PRINTF_LIKE(2, 3) static void complain(struct reader *reader, const char *format, ...) {
    char text[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    log_error("%s:%d: %s", reader->path, reader->line, text);
    reader->mistakes++;
}

/* A comment begins a line or follows a blank. Between quotes, inih would still cut at " ;", which
 * leaves a quote open and is reported. */
static void cut_comment(char *line) {
    bool is_quoted = false;
    for (char *at = line; *at; at++) {
        is_quoted ^= *at == '"';
        if (!is_quoted && strchr("#;", *at) && (at == line || isblank((unsigned char)at[-1]))) {
            *at = '\0';
            return;
        }
    }
}

/* Feeds inih one line, without the indent that would join it to the line before. */
static char *next_line(char *buffer, int capacity, void *context) {
    struct reader *reader = context;
    if (reader->awaits_setting)
        complain(reader, "expected NAME = VALUE, as in workers = 2");
    char *line = strsep(&reader->rest, "\n");
    if (!line || reader->mistakes >= MAX_MISTAKES)
        return NULL;
    reader->line++;
    line += strspn(line, " \t");
    cut_comment(line);
    if (strstr(line, "\xc2\xa0")) {
        complain(reader, "the line has a no-break space, as pasted text may; type it again");
        line[0] = '\0';
    } else if (strlen(line) > (size_t)capacity - 3) {
        complain(reader, "a setting can take %d bytes; shorten the path", capacity - 3);
        line[0] = '\0';
    }
    reader->awaits_setting = line[0] && !(line[0] == '[' && strchr(line, ']'));
    if (line[0] == '[' && !reader->awaits_setting &&
        strncasecmp(line, "[colld]", strlen("[colld]")) != 0)
        complain(reader, "unknown section %.*s; the only one is [colld], and it may be left out",
                 (int)strcspn(line, "]") + 1, line);
    else if (line[0] == '[' && !reader->awaits_setting && strchr(line, '='))
        complain(reader, "a setting needs a line of its own");
    snprintf(buffer, (size_t)capacity, "%s", line);
    return buffer;
}

static enum setting_id find_setting(struct reader *reader, const char *name) {
    for (enum setting_id id = 0; id < SETTINGS; id++)
        if (strcasecmp(name, setting_names[id]) == 0)
            return id;
    struct token token;
    snprintf(token.text, sizeof token.text, "%s", name);
    const char *nearest = nearest_name(token.text, setting_names, SETTINGS);
    if (nearest)
        complain(reader, "unknown key \"%s\"; did you mean %s?", name, nearest);
    else
        complain(reader, "unknown key \"%s\"; the keys are the options in colld --help", name);
    return SETTINGS;
}

/* A relative path starts from the file's folder, wherever the daemon is started. */
static const char *store(const struct reader *reader, const struct settings *settings,
                         enum setting_id id, const char *value, size_t length) {
    bool is_path = id == SETTING_SOCKET || id == SETTING_KEY_FILE || id == SETTING_TABLE;
    const char *slash = is_path && value[0] != '/' ? strrchr(reader->path, '/') : NULL;
    char *text = values[id][id == SETTING_KEY_FILE ? settings->key_count : 0];
    snprintf(text, PATH_MAX, "%.*s%.*s", slash ? (int)(slash - reader->path) + 1 : 0, reader->path,
             (int)length, value);
    return text;
}

static void take_value(struct reader *reader, enum setting_id id, const char *value) {
    struct settings *settings = reader->is_overridden[id] ? &reader->overridden : reader->settings;
    size_t length = strlen(value);
    size_t quotes = value[0] == '"' || value[0] == '\'';
    if (quotes && (length < 2 || value[length - 1] != value[0])) {
        complain(reader, "the value of %s does not end with the quote that it begins with",
                 setting_names[id]);
    } else if (length == 2 * quotes) {
        complain(reader, "%s has no value; leave the line out for the default", setting_names[id]);
    } else {
        const char *text = store(reader, settings, id, value + quotes, length - 2 * quotes);
        const char *wanted = settings_apply(settings, id, text);
        if (wanted)
            complain(reader, "%s takes %s, not \"%s\"", setting_names[id], wanted, text);
    }
}

static int take_setting(void *context, const char *section, const char *name, const char *value) {
    (void)section;
    struct reader *reader = context;
    reader->awaits_setting = false;
    enum setting_id id = find_setting(reader, name);
    if (id == SETTINGS)
        return true;
    if (reader->lines[id] && id != SETTING_KEY_FILE)
        complain(reader, "%s is already set on line %d", setting_names[id], reader->lines[id]);
    else
        take_value(reader, id, value ? value : "");
    reader->lines[id] = reader->line;
    return true;
}

/* So a node joins a cluster when it is given the key, with no change to the file. */
static void take_keys_beside_file(struct reader *reader) {
    static const char *const names[MAX_KEYS] = {"key", "key.old"};
    for (size_t i = 0; i < MAX_KEYS; i++) {
        const char *path =
            store(reader, reader->settings, SETTING_KEY_FILE, names[i], strlen(names[i]));
        struct stat file;
        if (lstat(path, &file) == 0 || errno != ENOENT)
            settings_apply(reader->settings, SETTING_KEY_FILE, path);
    }
}

bool config_read(struct settings *settings) {
    struct reader reader = {.path = settings->config_file, .settings = settings};
    for (enum setting_id id = 0; id < SETTINGS; id++)
        reader.is_overridden[id] = settings->given[id] != NULL;
    struct error error;
    char *text = reader.rest = text_file_read(reader.path, MAX_FILE_MIB, &error);
    if (!text) {
        log_error("cannot read the configuration %s (%s)", reader.path, error.text);
        return false;
    }
    /* inih tells only of the first line that it rejects, so next_line reports them. */
    ini_parse_stream(next_line, &reader, take_setting, &reader);
    free(text);
    if (settings->key_count == 0)
        take_keys_beside_file(&reader);
    return reader.mistakes == 0;
}
