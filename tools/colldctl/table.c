/* colldctl table: checks a threshold table, loads or imports one, or prints the built-in one. */
#include "colls/select/check.h"
#include "proto/attach.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/json_values.h"
#include "tools/colldctl/table_import.h"

#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: colldctl table check [--json] [--strict] FILE\n"
    "       colldctl table load [--json] FILE\n"
    "       colldctl table default [--json]\n"
    "       colldctl table import --from ompi|ucc|mpich FILE\n"
    "Works with the tables from which colld chooses algorithms.\n\n"
    "  check FILE   Read a table and print its rules in normal form; exits with 1 if it is bad.\n"
    "               It warns of gaps, unreachable rules and needs that a rule cannot meet\n"
    "  --strict     Exit with 1 after a warning too\n"
    "  load FILE    Replace the table of this node's daemon, also for the running jobs whose\n"
    "               root it is; needs root or the daemon's user\n"
    "  default      Print the built-in table, as a starting point for your own\n"
    "  import       Convert another library's tuning file; it has its own --help\n"
    "  --json       Print the rules as JSON\n\n"
    "Example: colldctl table default > my.table\n";

/* It has an end only where the rule sets one. */
static json_t *condition_json(enum trait trait, struct interval allowed) {
    struct interval domain = trait_domain(trait);
    if (allowed.min == domain.min && allowed.max == domain.max)
        return NULL;
    if (trait >= FIRST_PROPERTY)
        return json_boolean(allowed.min);
    return json_pack("{s:o*, s:o*}", "min",
                     allowed.min > domain.min ? json_integer(allowed.min) : NULL, "max",
                     allowed.max < domain.max ? json_integer(allowed.max) : NULL);
}

static json_t *rule_json(const struct rule *rule) {
    json_t *conditions = json_object();
    for (enum trait trait = 0; trait < TRAITS; trait++) {
        json_t *condition = condition_json(trait, rule->conditions.of[trait]);
        if (condition)
            json_object_set_new(conditions, trait_names[trait], condition);
    }
    json_t *object = json_pack("{s:i, s:s, s:o}", "line", (int)rule->line, "collective",
                               rule_collective_name(rule), "conditions", conditions);
    if (rule->defers || rule->declines)
        json_object_set_new(object, "algorithm", json_string(rule->defers ? BUILT_IN : TO_MPI));
    if (rule->names_local)
        json_object_set_new(object, "local", json_string(local_names[rule->local]));
    if (rule->names_algorithm) {
        json_object_set_new(object, "algorithm", json_string(rule_algorithm_name(rule)));
        json_object_set_new(object, "level", json_string(level_names[rule->flat]));
        json_object_set_new(object, "radix", json_integer(rule->radix));
    }
    if (rule->chunk_bytes)
        json_object_set_new(object, "chunk_bytes", json_integer(rule->chunk_bytes));
    return object;
}

static int print_json(const struct table *table, json_t *warnings) {
    struct rules rules = table_rules(table);
    json_t *list = json_array();
    for (size_t i = 0; i < rules.count; i++) {
        if (json_array_append_new(list, rule_json(&rules.items[i])) != 0) {
            json_decref(list);
            return cli_print_json(NULL);
        }
    }
    return cli_print_json(json_pack("{s:i, s:o, s:O*}", "version", TABLE_VERSION, "rules", list,
                                    "warnings", json_array_size(warnings) > 0 ? warnings : NULL));
}

static int print_normal_form(const struct table *table) {
    struct rules rules = table_rules(table);
    printf("%s %d\n", TABLE_FORMAT, TABLE_VERSION);
    for (size_t i = 0; i < rules.count; i++)
        puts(rule_describe(&rules.items[i]).text);
    return EXIT_SUCCESS;
}

static int print_as_written(const struct table *table) {
    size_t bytes;
    const char *text = table_text(table, &bytes);
    fwrite(text, 1, bytes, stdout);
    return EXIT_SUCCESS;
}

struct style {
    bool as_json;
    bool strict;
};

static void add_warning(const struct flaw *flaw, void *warnings) {
    json_array_append_new(warnings, json_pack("{s:s, s:i, s:s}", "kind", flaw_names[flaw->kind],
                                              "line", (int)flaw->line, "text", flaw->text));
}

static void print_warnings(const struct table *table, const json_t *warnings) {
    fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        cli_print_line(stderr, "%s:%lld: %s: %s", table_name(table), integer_field(warning, "line"),
                       text_field(warning, "kind"), text_field(warning, "text"));
    }
}

static int check(const struct table *table, struct style style) {
    json_t *warnings = json_array();
    int status;
    if (!table_check(table, add_warning, warnings))
        status = cli_fail("out of memory");
    else
        status = style.as_json ? print_json(table, warnings) : print_normal_form(table);
    if (!style.as_json)
        print_warnings(table, warnings);
    bool warned = json_array_size(warnings) > 0;
    json_decref(warnings);
    return style.strict && warned ? EXIT_FAILURE : status;
}

static int print(const struct table *table, struct style style) {
    return style.as_json ? print_json(table, NULL) : print_as_written(table);
}

static int load(const struct table *table, struct style style) {
    size_t bytes;
    const char *text = table_text(table, &bytes);
    struct error result;
    int socket = attach_connect(NULL, &result);
    if (socket >= 0) {
        /* Other commands, in other folders, find the table by this name. */
        char *path = realpath(table_name(table), NULL);
        attach_load_table(socket, path ? path : table_name(table), text, bytes, &result);
        free(path);
        close(socket);
    }
    if (result.status != COLLD_OK)
        return cli_fail("%s", result.text);
    if (style.as_json)
        return cli_print_json(json_pack("{s:s}", "host", result.text));
    cli_print_line(stdout, "the daemon on %s now uses %s", result.text, table_name(table));
    return EXIT_SUCCESS;
}

static int with_table(const char *path, int (*act)(const struct table *, struct style),
                      struct style style) {
    struct error error;
    struct table *table = table_load(path, &error);
    if (!table)
        return cli_fail("%s", error.text);
    int status = act(table, style);
    table_destroy(table);
    return status;
}

static int run_action(const char *action, int file_count, char **files, struct style style) {
    if (strcmp(action, "check") == 0)
        return file_count == 1 ? with_table(files[0], check, style)
                               : cli_usage_error("check takes one file");
    if (strcmp(action, "load") == 0)
        return file_count == 1 ? with_table(files[0], load, style)
                               : cli_usage_error("load takes one file");
    if (strcmp(action, "default") == 0)
        return file_count == 0 ? with_table(BUILT_IN, print, style)
                               : cli_usage_error("unexpected argument \"%s\"", files[0]);
    return cli_usage_error("unknown action \"%s\"; use check, load, import or default", action);
}

int command_table(int argc, char **argv) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"strict", no_argument, NULL, 's'}, {0}};
    if (argc > 1 && strcmp(argv[1], "import") == 0)
        return table_import(argc - 1, argv + 1);

    struct style style = {0};
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        style.as_json |= option == 'j';
        style.strict |= option == 's';
    }
    if (optind == argc)
        return cli_usage_error("name an action: check, load, import or default");
    return run_action(argv[optind], argc - optind - 1, argv + optind + 1, style);
}
