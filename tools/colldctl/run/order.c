#include "tools/colldctl/run/order.h"

#include "tools/colldctl/allocate.h"
#include "tools/colldctl/cli.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

enum word_kind {
    WORD_HOST = 'h',
    WORD_FOLDER = 'f',
    WORD_VARIABLE = 'v',
    WORD_ARGUMENT = 'a',
    WORD_RANK = 'r',
    WORD_DEVICE = 'd',
    WORD_TABLE = 't',
    WORD_WORKERS = 'w',
};

/* They describe the launcher's own host or login. */
static bool stays_behind(const char *variable) {
    static const char *const patterns[] = {
        "SSH_*",     "XDG_RUNTIME_DIR=*", "XDG_SESSION_*", "HOSTNAME=*",
        "DISPLAY=*", "TMPDIR=*",          "HOME=*",        "USER=*",
        "LOGNAME=*", "KRB5CCNAME=*"};
    for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
        if (fnmatch(patterns[i], variable, 0) == 0)
            return true;
    return false;
}

static void put_word(FILE *stream, enum word_kind kind, const char *text) {
    if (text)
        fprintf(stream, "%c%s%c", kind, text, '\0');
}

static void put_words(FILE *stream, const struct job_options *job, int host, const char *folder) {
    put_word(stream, WORD_HOST, job->hosts.hosts[host].name);
    put_word(stream, WORD_FOLDER, folder);
    for (char **variable = environ; *variable; variable++)
        put_word(stream, WORD_VARIABLE, stays_behind(*variable) ? NULL : *variable);
    for (char **argument = job->program; *argument; argument++)
        put_word(stream, WORD_ARGUMENT, *argument);
    for (int rank = 0; rank < job->ranks; rank++)
        if (job->node_of_rank[rank] == host)
            fprintf(stream, "%c%d%c", WORD_RANK, rank, '\0');
    put_word(stream, WORD_DEVICE, job->daemons.device);
    put_word(stream, WORD_TABLE, job->daemons.table);
    put_word(stream, WORD_WORKERS, job->daemons.workers);
}

int order_send(const struct channel *channel, const struct job_options *job, int host) {
    /* The path as the user knows it, since a mount may have another real one on other hosts. */
    char *folder = get_current_dir_name();
    if (!folder)
        return cli_fail("cannot tell the working folder (%s)", strerror(errno));
    char *words = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&words, &bytes);
    if (stream)
        put_words(stream, job, host, folder);
    int status = stream && fclose(stream) == 0 ? EXIT_SUCCESS : cli_fail("out of memory");
    for (size_t sent = 0; status == EXIT_SUCCESS && sent < bytes; sent += MAX_MESSAGE_BYTES)
        channel_send(channel, MESSAGE_ORDER, words + sent, MIN(bytes - sent, MAX_MESSAGE_BYTES));
    free(words);
    free(folder);
    return status;
}

void order_add_part(struct order *order, const struct message *part) {
    order->words = realloc(order->words, order->bytes + part->bytes + 1);
    if (!order->words)
        exit(cli_fail("out of memory"));
    memcpy(order->words + order->bytes, part->text, part->bytes + 1);
    order->bytes += part->bytes;
}

static void name_host_in_messages(const char *host) {
    char speaker[64];
    snprintf(speaker, sizeof speaker, "run on %.40s", host);
    cli_set_command(speaker);
}

static void take_variable(char *text) {
    char *value = strchr(text, '=');
    if (value) {
        *value = '\0';
        setenv(text, value + 1, true);
        *value = '=';
    }
}

int order_accept(struct order *order) {
    char **next_argument = order->program = must_allocate(order->bytes / 2 + 1, sizeof(char *));
    for (char *word = order->words; word < order->words + order->bytes; word += strlen(word) + 1) {
        char *text = word + 1;
        if (*word == WORD_HOST)
            name_host_in_messages(text);
        else if (*word == WORD_FOLDER && chdir(text) != 0)
            return cli_fail("cannot enter %s (%s); start from a folder that every host has", text,
                            strerror(errno));
        else if (*word == WORD_VARIABLE)
            take_variable(text);
        else if (*word == WORD_ARGUMENT)
            *next_argument++ = text;
        else if (*word == WORD_RANK && order->rank_count < MAX_LOCAL_RANKS)
            order->ranks[order->rank_count++] = (int)strtol(text, NULL, 10);
        else if (*word == WORD_DEVICE)
            order->daemons.device = text;
        else if (*word == WORD_TABLE)
            order->daemons.table = text;
        else if (*word == WORD_WORKERS)
            order->daemons.workers = text;
    }
    return order->program[0] ? EXIT_SUCCESS : cli_fail("the launcher named no program");
}

void order_fini(struct order *order) {
    free(order->program);
    free(order->words);
}
