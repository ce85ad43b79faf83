#include "tools/colldctl/run/hostlist.h"

#include "colls/select/text_file.h"
#include "proto/error.h"
#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"

enum { MAX_FILE_MIB = 64 };

static bool reject(struct error *error, const char *wanted, const char *found) {
    error_set(error, COLLD_ERR_INVALID, "expected %s, but found \"%.80s\"", wanted, found);
    return false;
}

static bool read_slots(const char **cursor, int *slots, struct error *error) {
    char *end;
    *cursor += strspn(*cursor, BLANKS);
    long value = strtol(*cursor, &end, 10);
    if (value < 1 || value > MAX_LOCAL_RANKS || (*end && !isblank((unsigned char)*end)))
        return reject(error, "a number of slots from 1 to 1024", *cursor);
    *slots = (int)value;
    *cursor = end + strspn(end, BLANKS);
    return true;
}

/* Reads "WORD =" if that is next. */
static bool read_keyword(const char **cursor, const char *word) {
    if (strncasecmp(*cursor, word, strlen(word)) != 0)
        return false;
    const char *rest = *cursor + strlen(word);
    rest += strspn(rest, BLANKS);
    if (*rest == '=')
        *cursor = rest + 1;
    return *rest == '=';
}

/* Neither ssh nor a shell can take such a name for anything else. */
static size_t measure_name(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) ||
           (length > 0 && text[length] && strchr("._-@", text[length])))
        length++;
    return length;
}

/* NAME, then Hydra's ":N" or Open MPI's "slots=N max_slots=N". With neither, the slots are 0. */
static bool read_host(const char *text, struct host *host, struct error *error) {
    size_t length = measure_name(text);
    if (length == 0 || length >= sizeof host->name || !strchr(":" BLANKS, text[length]))
        return reject(error, "a host's name", text);
    snprintf(host->name, sizeof host->name, "%.*s", (int)length, text);
    const char *cursor = text + length + strspn(text + length, BLANKS);
    int most = 0;
    while (*cursor) {
        int *number = &host->slots;
        if (*cursor == ':')
            cursor++;
        else if (read_keyword(&cursor, "max_slots") || read_keyword(&cursor, "max-slots"))
            number = &most;
        else if (!read_keyword(&cursor, "slots"))
            return reject(error, "slots=N or nothing after the name", cursor);
        if (!read_slots(&cursor, number, error))
            return false;
    }
    if (host->slots == 0)
        host->slots = most;
    return true;
}

static bool add_host(struct hostlist *list, const char *text, struct error *error) {
    struct host host = {0};
    if (!read_host(text + strspn(text, BLANKS), &host, error))
        return false;
    int place = list->count;
    while (place > 0 && strcasecmp(list->hosts[place - 1].name, host.name) != 0)
        place--;
    list->counts_slots |= host.slots > 0 || place > 0;
    host.slots = MAX(host.slots, 1);
    list->slots += host.slots;

    if (place > 0) {
        list->hosts[place - 1].slots += host.slots;
        return list->hosts[place - 1].slots <= MAX_LOCAL_RANKS ||
               reject(error, "at most 1024 slots on a host", host.name);
    }
    if (list->count == MAX_HOSTS)
        return reject(error, "at most 1000 hosts", host.name);
    if (!list->hosts)
        list->hosts = must_allocate(MAX_HOSTS, sizeof host);
    list->hosts[list->count++] = host;
    return true;
}

int hostlist_add_names(struct hostlist *list, const char *names) {
    char *copy = must_allocate(strlen(names) + 1, 1);
    char *rest = memcpy(copy, names, strlen(names) + 1);
    struct error error;
    bool fine = true;
    while (fine && rest)
        fine = add_host(list, strsep(&rest, ","), &error);
    free(copy);
    return fine ? EXIT_SUCCESS : cli_usage_error("--hosts: %s", error.text);
}

static int add_lines(struct hostlist *list, const char *path, char *text) {
    int slots_before = list->slots;
    for (int number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line[strcspn(line, "#")] = '\0';
        struct error error;
        if (line[strspn(line, BLANKS)] && !add_host(list, line, &error))
            return cli_fail("%s:%d: %s", path, number, error.text);
    }
    return list->slots > slots_before ? EXIT_SUCCESS : cli_fail("%s names no host", path);
}

int hostlist_add_file(struct hostlist *list, const char *path) {
    struct error error;
    char *text = text_file_read(path, MAX_FILE_MIB, &error);
    if (!text)
        return cli_fail("cannot read %s (%s)", path, error.text);
    int status = add_lines(list, path, text);
    free(text);
    return status;
}
