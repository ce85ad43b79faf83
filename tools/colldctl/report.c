#include "tools/colldctl/report.h"

#include "tools/colldctl/cli.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_TIMEOUT_MS = 30000 };

colld_status daemon_call(const char *socket, struct attach_request request, struct error *result) {
    int connection = attach_connect(socket, result);
    if (connection >= 0) {
        attach_call(connection, &request, result, NULL);
        close(connection);
    }
    return result->status;
}

/* Returns the stream on which the report comes, or -1. */
static int ask(const char *socket, struct inquiry inquiry, struct error *error) {
    /* The rest of the time is for the daemon to work, and for this program to start and print. */
    struct attach_request request = {.kind = inquiry.kind,
                                     .inquiry.patience_ms = inquiry.timeout_ms / 3 * 2};
    const char *job = inquiry.job ? inquiry.job : "";
    if (inquiry.job && (!*job || strlen(job) >= JOB_NAME_BYTES)) {
        error_set(error, COLLD_ERR_INVALID, "a job's name has 1 to %d bytes", JOB_NAME_BYTES - 1);
        return -1;
    }
    snprintf(request.inquiry.job, sizeof request.inquiry.job, "%s", job);
    snprintf(request.inquiry.reason, sizeof request.inquiry.reason, "%s",
             inquiry.reason ? inquiry.reason : "");
    int connection = attach_connect(socket, error);
    if (connection < 0)
        return -1;
    struct attach_files files = {0};
    uint64_t patience_ms = (uint64_t)inquiry.timeout_ms / 10 * 9;
    uint64_t began_ns = now_ns();
    attach_set_timeout(connection, patience_ms);
    if (attach_call(connection, &request, error, &files) == COLLD_OK && files.count != 1) {
        error_set(error, COLLD_ERR_REFUSED, "no report came with the daemon's reply");
        attach_files_close(&files);
    }
    close(connection);
    /* It may only be busy, which is no reason to restart anything. */
    if (error->status == COLLD_ERR_NO_DAEMON && now_ns() - began_ns > patience_ms / 2 * NS_PER_MS)
        error_set(error, COLLD_ERR_NO_DAEMON,
                  "this node's daemon does not answer within %u s; it is frozen, or busy with "
                  "your other requests",
                  inquiry.timeout_ms / 1000);
    if (files.count == 0)
        return -1;
    attach_set_timeout(files.fds[0], inquiry.timeout_ms);
    return files.fds[0];
}

/* Sets errno if it returns false. The caller frees the bytes either way. */
static bool read_to_end(int stream, struct report_data *all) {
    char *bytes = NULL;
    FILE *memory = open_memstream(&bytes, &all->size);
    if (!memory)
        return false;
    char piece[64 * KIB];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(stream, piece, sizeof piece))) > 0)
        fwrite(piece, 1, (size_t)got, memory);
    bool is_whole = !ferror(memory) && got == 0;
    is_whole &= fclose(memory) == 0;
    all->bytes = (uint8_t *)bytes;
    return is_whole;
}

static json_t *inquire(const char *socket, struct inquiry inquiry, struct report_data *data,
                       struct error *error) {
    int stream = ask(socket, inquiry, error);
    if (stream < 0)
        return NULL;
    struct report_data all = {0};
    json_error_t problem;
    json_t *report = NULL;
    if (read_to_end(stream, &all))
        report = json_loads((const char *)all.bytes, 0, &problem);
    else
        snprintf(problem.text, sizeof problem.text, "%s", strerror(errno));
    close(stream);
    if (!report)
        error_set(error, COLLD_ERR_REFUSED, "cannot read the daemon's report (%s)", problem.text);
    if (!report || !data) {
        free(all.bytes);
        return report;
    }
    size_t text_bytes = MIN(strlen((const char *)all.bytes) + 1, all.size);
    *data = (struct report_data){all.bytes, all.size - text_bytes};
    memmove(all.bytes, all.bytes + text_bytes, data->size);
    return report;
}

json_t *report_inquire(struct inquiry inquiry, struct report_data *data, struct error *error) {
    return inquire(NULL, inquiry, data, error);
}

json_t *report_fetch(const char *socket, struct error *error) {
    return inquire(socket, (struct inquiry){ATTACH_STATUS, .timeout_ms = STATUS_TIMEOUT_MS}, NULL,
                   error);
}

json_t *cluster_fetch(uint32_t timeout_ms, struct error *error) {
    return inquire(NULL, (struct inquiry){ATTACH_CLUSTER, .timeout_ms = timeout_ms}, NULL, error);
}

uint32_t report_parse_timeout(const char *seconds) {
    return (uint32_t)cli_number("--timeout", seconds, 1, MAX_PATIENCE_MS / 1000) * 1000;
}

const char *report_silence(const json_t *node) {
    static const char *const meanings[][2] = {
        {"silent", "does not answer"},
        {"unreachable", "cannot be reached"},
        {"busy", "is too busy with your other requests to answer"}};
    for (size_t i = 0; i < ARRAY_LEN(meanings); i++)
        if (strcmp(text_field(node, "response"), meanings[i][0]) == 0)
            return meanings[i][1];
    return NULL;
}

struct size_text report_describe_bytes(double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = bytes;
    size_t unit = 0;
    for (; amount >= KIB && unit + 1 < ARRAY_LEN(units); unit++)
        amount /= KIB;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

static struct size_text describe_size(const json_t *object, const char *field) {
    return report_describe_bytes((double)integer_field(object, field));
}

struct traffic_text report_describe_traffic(const json_t *object) {
    struct traffic_text traffic;
    snprintf(
        traffic.text, sizeof traffic.text, "sent %s in %lld messages, received %s in %lld messages",
        describe_size(object, "bytes_sent").text, integer_field(object, "messages_sent"),
        describe_size(object, "bytes_received").text, integer_field(object, "messages_received"));
    return traffic;
}

void report_print_algorithms(FILE *stream, const json_t *report) {
    const json_t *algorithms = json_object_get(report, "algorithms");
    if (json_array_size(algorithms) > 0)
        cli_print_line(stream, "  %-20s  %-24s  %-9s  %9s  %10s", "COLLECTIVE", "ALGORITHM",
                       "LEVEL", "CALLS", "SIZE");
    for (size_t i = 0; i < json_array_size(algorithms); i++) {
        const json_t *row = json_array_get(algorithms, i);
        cli_print_line(stream, "  %-20s  %-24s  %-9s  %9lld  %10s", text_field(row, "collective"),
                       text_field(row, "algorithm"), text_field(row, "level"),
                       integer_field(row, "calls"), describe_size(row, "bytes").text);
    }
}
