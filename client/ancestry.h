/* What /proc shows of the processes that started this one. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct ancestor {
    pid_t pid;   /* 0 if there is none, or /proc hides it. */
    pid_t child; /* The next in the line, which may be this process. */
};

/* The nearest whose program's name begins so. */
struct ancestor ancestor_named(const char *prefix);

struct process_word {
    bool found;
    char text[128];
};

/* Searches a process's "cmdline" or "environ" for a word that begins with `prefix`, and gives the
 * word that comes `offset` places after it. */
struct process_word process_find_word(pid_t pid, const char *file, const char *prefix, int offset);
