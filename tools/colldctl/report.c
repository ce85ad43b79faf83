#include "tools/colldctl/report.h"

#include "proto/attach.h"
#include "tools/colldctl/cli.h"

#include <unistd.h>

json_t *report_fetch(const char *socket, struct error *error) {
    int connection = attach_connect(socket, error);
    if (connection < 0)
        return NULL;
    struct attach_request request = {.kind = ATTACH_STATUS};
    struct attach_files files;
    colld_status status = attach_call(connection, &request, error, &files);
    close(connection);
    if (status != COLLD_OK)
        return NULL;

    json_error_t problem = {.text = "no file came with the reply"};
    bool readable = files.count > 0 && lseek(files.fds[0], 0, SEEK_SET) == 0;
    json_t *report = readable ? json_loadfd(files.fds[0], 0, &problem) : NULL;
    attach_files_close(&files);
    if (!report)
        error_set(error, COLLD_ERR_REFUSED, "cannot read the daemon's report (%s)", problem.text);
    return report;
}

const char *report_text(const json_t *object, const char *field) {
    const char *text = json_string_value(json_object_get(object, field));
    return text ? text : "";
}

long long report_number(const json_t *object, const char *field) {
    return json_integer_value(json_object_get(object, field));
}

struct size_text {
    char text[24];
};

static struct size_text describe_size(const json_t *object, const char *field) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double amount = (double)report_number(object, field);
    size_t unit = 0;
    for (; amount >= KIB && unit + 1 < ARRAY_LEN(units); unit++)
        amount /= KIB;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, amount, units[unit]);
    return size;
}

struct traffic_text report_describe_traffic(const json_t *object) {
    struct traffic_text traffic;
    snprintf(
        traffic.text, sizeof traffic.text, "sent %s in %lld messages, received %s in %lld messages",
        describe_size(object, "bytes_sent").text, report_number(object, "messages_sent"),
        describe_size(object, "bytes_received").text, report_number(object, "messages_received"));
    return traffic;
}

void report_print_algorithms(FILE *stream, const json_t *report) {
    const json_t *algorithms = json_object_get(report, "algorithms");
    if (json_array_size(algorithms) > 0)
        cli_print_line(stream, "  %-20s  %-24s  %-9s  %9s  %10s", "COLLECTIVE", "ALGORITHM",
                       "LEVEL", "CALLS", "SIZE");
    for (size_t i = 0; i < json_array_size(algorithms); i++) {
        const json_t *row = json_array_get(algorithms, i);
        cli_print_line(stream, "  %-20s  %-24s  %-9s  %9lld  %10s", report_text(row, "collective"),
                       report_text(row, "algorithm"), report_text(row, "level"),
                       report_number(row, "calls"), describe_size(row, "bytes").text);
    }
}
