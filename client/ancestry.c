#include "client/ancestry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static FILE *open_record(pid_t pid, const char *file) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    return fopen(path, "re");
}

static bool begins_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

struct ancestor ancestor_named(const char *prefix) {
    struct ancestor line = {.pid = getppid(), .child = getpid()};
    for (FILE *stream; line.pid > 0 && (stream = open_record(line.pid, "stat"));) {
        char record[128] = ""; /* "PID (NAME) STATE PARENT ...", and NAME may hold anything. */
        size_t bytes = fread(record, 1, sizeof record - 1, stream);
        fclose(stream);
        const char *name_end = memrchr(record, ')', bytes);
        if (!name_end)
            break;
        if (begins_with(strchr(record, '(') + 1, prefix))
            return line;
        line = (struct ancestor){(pid_t)strtol(name_end + strlen(") S"), NULL, 10), line.pid};
    }
    return (struct ancestor){0};
}

struct process_word process_find_word(pid_t pid, const char *file, const char *prefix, int offset) {
    struct process_word result = {0};
    FILE *stream = open_record(pid, file);
    if (!stream)
        return result;
    char *word = NULL;
    size_t capacity = 0;
    bool matched = false;
    while (!result.found && getdelim(&word, &capacity, '\0', stream) > 0) {
        matched = matched || begins_with(word, prefix);
        result.found = matched && offset-- == 0;
        if (result.found)
            snprintf(result.text, sizeof result.text, "%s", word);
    }
    free(word);
    fclose(stream);
    return result;
}
