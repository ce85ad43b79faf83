/* UCC's configuration file: settings, in sections for kinds of machine and shapes of group. A file
 * with no '=' is a bare TUNE string. */
#include "tools/colldctl/import/ucc.h"

#include "colls/plan/array.h"

#include <ini.h>
#include <string.h>
#include <strings.h>

#define TUNE UCC_PREFIX "TUNE"
#define SECTION "[" /* The name of the setting that stands for a section's heading. */
#define BLANKS " \t\r\n"

struct reader {
    struct import *import;
    const char *rest;
    const char *value; /* Of the line that inih has. */
    struct ucc_settings settings;
    int section;
    bool failed;
};

static void keep(struct reader *reader, const char *name, const char *value, size_t length) {
    struct ucc_settings *settings = &reader->settings;
    struct ucc_setting *items = array_grow(settings->items, settings->count, sizeof *items);
    if (items) {
        settings->items = items;
        items[settings->count++] = (struct ucc_setting){
            strdup(name), strndup(value, length), reader->import->line, reader->section, false};
    }
    if (!items || !items[settings->count - 1].name || !items[settings->count - 1].value)
        reader->failed = !import_fail(reader->import, "out of memory");
}

/* Feeds inih, which does not count lines for its handler, and whose lines are too short for a TUNE
 * string or a heading. So it gets only the name of a setting, and only the brackets of a heading.
 */
static char *next_line(char *line, int capacity, void *context) {
    struct reader *reader = context;
    if (reader->failed || !*reader->rest)
        return NULL;
    reader->import->line++;
    const char *start = reader->rest + strspn(reader->rest, " \t");
    size_t length = strcspn(start, "\n");
    size_t name_length = MIN(strcspn(start, "=:\n") + 1, length);
    snprintf(line, capacity, "%.*s", (int)name_length, start);
    reader->value = start + name_length;
    reader->rest = start + length + (start[length] == '\n');
    if (line[0] == '[') {
        reader->section++;
        size_t inside = strcspn(start + 1, "]\n");
        keep(reader, SECTION, start + 1, inside);
        snprintf(line, capacity, "[%.1s", start + 1 + inside);
    }
    return line;
}

/* Without a comment, or the blanks at its end. */
static size_t value_length(const char *value) {
    size_t length = 0;
    for (size_t at = 0; value[at] && value[at] != '\n'; at++) {
        if (!strchr(BLANKS, value[at]))
            length = at + 1;
        else if (value[at + 1] == ';')
            break;
    }
    return length;
}

/* A line may come from a shell script, with "export" and quotes. */
static int take_setting(void *context, const char *section, const char *name, const char *empty) {
    (void)section, (void)empty;
    const char *value = ((const struct reader *)context)->value;
    size_t length = value_length(value);
    size_t indent = MIN(strspn(value, BLANKS), length);
    value += indent;
    length -= indent;
    const char *space = strrchr(name, ' ');
    bool quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    keep(context, space && strncmp(name, "export ", 7) == 0 ? space + 1 : name, value + quoted,
         length - 2 * quoted);
    return true;
}

static bool read_settings(struct reader *reader) {
    if (!strchr(reader->rest, '=')) {
        const char *start = reader->rest + strspn(reader->rest, BLANKS);
        reader->import->line = 1;
        keep(reader, TUNE, start, strlen(start));
        return !reader->failed;
    }
    int bad_line = ini_parse_stream(next_line, reader, take_setting, reader);
    if (reader->failed || bad_line == 0)
        return !reader->failed;
    reader->import->line = bad_line;
    return import_fail(reader->import, "expected NAME=value or a [section]");
}

struct section {
    struct region groups;
    bool names_cpu;
    bool names_our_cpu;
};

static bool read_condition(struct import *import, char *word, struct section *section) {
    static const struct {
        const char *key;
        enum trait trait;
    } keys[] = {{"team_size", TRAIT_RANKS}, {"ppn", TRAIT_RANKS_PER_NODE}, {"nnodes", TRAIT_NODES}};

    const char *key = strsep(&word, "=");
    struct interval range;
    if (word && (strcasecmp(key, "vendor") == 0 || strcasecmp(key, "model") == 0)) {
        section->names_cpu = true;
        section->names_our_cpu |= import->cpu && strcasecmp(word, import->cpu) == 0;
        return true;
    }
    if (!word || !ucc_parse_range(word, &range))
        return import_fail(import, "expected a number or a range after \"%s=\"", key);
    if (strcasecmp(key, "sock") == 0) {
        import_omit(import, "a table cannot test the ranks per socket");
        return true;
    }
    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        if (strcasecmp(key, keys[i].key) == 0) {
            region_narrow(&section->groups, keys[i].trait, range.min, range.max);
            return true;
        }
    }
    return import_fail(import, "a section cannot test \"%s\"", key);
}

/* Sets `wanted` to whether the section is for the CPU that was asked for. */
static bool read_heading(struct import *import, char *heading, struct region *groups,
                         bool *wanted) {
    struct section section = {.groups = region_of_all_calls()};
    char *position;
    for (char *word = strtok_r(heading, BLANKS, &position); word;
         word = strtok_r(NULL, BLANKS, &position))
        if (!read_condition(import, word, &section))
            return false;

    *groups = section.groups;
    *wanted = !import->cpu || !section.names_cpu || section.names_our_cpu;
    if (!*wanted)
        import_omit(import, "the section is for another CPU than %s", import->cpu);
    else if (section.names_cpu && !import->cpu)
        import_omit(import, "a table cannot test the CPU, so the first section for a group wins; "
                            "choose one CPU with --cpu");
    return true;
}

/* `groups` is in and out: a heading sets it for the settings that follow. */
static bool apply(struct import *import, const struct ucc_settings *settings,
                  struct ucc_setting *setting, struct region *groups, bool *wanted) {
    import->line = setting->line;
    if (strcmp(setting->name, SECTION) == 0)
        return read_heading(import, setting->value, groups, wanted);
    setting->used |= !*wanted;
    return !*wanted || strcasecmp(setting->name, TUNE) != 0 ||
           ucc_read_tune(import, settings, setting, groups);
}

/* Sections override what comes before them, so they go first. */
static bool apply_all(struct import *import, const struct ucc_settings *settings) {
    for (int in_sections = 1; in_sections >= 0; in_sections--) {
        struct region groups = region_of_all_calls();
        bool wanted = true;
        for (int i = 0; i < settings->count; i++)
            if ((settings->items[i].section > 0) == in_sections &&
                !apply(import, settings, &settings->items[i], &groups, &wanted))
                return false;
    }
    for (int i = 0; i < settings->count; i++) {
        const struct ucc_setting *setting = &settings->items[i];
        import->line = setting->line;
        if (!setting->used && strcmp(setting->name, SECTION) != 0)
            import_omit(import, "the setting %s", setting->name);
    }
    return true;
}

bool ucc_read(struct import *import, const char *text) {
    struct reader reader = {.import = import, .rest = text};
    bool read = read_settings(&reader) && apply_all(import, &reader.settings);
    for (int i = 0; i < reader.settings.count; i++) {
        free(reader.settings.items[i].name);
        free(reader.settings.items[i].value);
    }
    free(reader.settings.items);
    return read;
}
