#include "tools/colldctl/run/stats.h"

#include "tools/colldctl/cli.h"
#include "tools/colldctl/report.h"

#include <string.h>

json_t *stats_take_baseline(const struct daemons *daemons) {
    struct error ignored;
    return daemons_socket(daemons, 0) ? NULL : report_fetch(NULL, &ignored);
}

static void subtract_numbers(json_t *object, const json_t *earlier) {
    for (void *field = json_object_iter(object); field;
         field = json_object_iter_next(object, field)) {
        json_t *value = json_object_iter_value(field);
        if (json_is_integer(value))
            json_integer_set(value, json_integer_value(value) -
                                        integer_field(earlier, json_object_iter_key(field)));
    }
}

static const json_t *find_algorithm(const json_t *report, const json_t *wanted) {
    static const char *const key[] = {"collective", "algorithm", "level"};
    const json_t *rows = json_object_get(report, "algorithms");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool same = true;
        for (size_t k = 0; k < ARRAY_LEN(key); k++)
            same &= strcmp(text_field(row, key[k]), text_field(wanted, key[k])) == 0;
        if (same)
            return row;
    }
    return NULL;
}

static void subtract_baseline(json_t *report, const json_t *baseline) {
    subtract_numbers(json_object_get(report, "counters"), json_object_get(baseline, "counters"));
    json_t *rows = json_object_get(report, "algorithms");
    for (size_t i = json_array_size(rows); i-- > 0;) {
        json_t *row = json_array_get(rows, i);
        subtract_numbers(row, find_algorithm(baseline, row));
        if (integer_field(row, "calls") == 0)
            json_array_remove(rows, i);
    }
}

void stats_print(const struct daemons *daemons, const json_t *baseline) {
    for (int node = 0; node < daemons->count; node++) {
        struct error error;
        json_t *report = report_fetch(daemons_socket(daemons, node), &error);
        if (!report) {
            cli_fail("no statistics from node %d: %s", node, error.text);
            continue;
        }
        subtract_baseline(report, baseline);
        cli_print_line(stderr, "node %d %s", node,
                       report_describe_traffic(json_object_get(report, "counters")).text);
        report_print_algorithms(stderr, report);
        json_decref(report);
    }
}
