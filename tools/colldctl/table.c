/* colldctl table: checks a threshold table, or prints the built-in one. */
#include "colls/select/table.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"

#include <string.h>

static const char help[] =
    "Usage: colldctl table check [--json] FILE\n"
    "       colldctl table default [--json]\n"
    "Works with the tables from which colld chooses algorithms.\n\n"
    "  check FILE   Read a table and print its rules in normal form; exits with 1 if it is bad\n"
    "  default      Print the built-in table, as a starting point for your own\n"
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
        json_t *condition = condition_json(trait, rule->conditions[trait]);
        if (condition)
            json_object_set_new(conditions, trait_names[trait], condition);
    }
    json_t *object = json_pack("{s:i, s:s, s:o}", "line", (int)rule->line, "collective",
                               rule_collective_name(rule), "conditions", conditions);
    if (rule->names_algorithm) {
        json_object_set_new(object, "algorithm", json_string(rule_algorithm_name(rule)));
        json_object_set_new(object, "level", json_string(level_names[rule->flat]));
        json_object_set_new(object, "radix", json_integer(rule->radix));
    }
    if (rule->chunk_bytes)
        json_object_set_new(object, "chunk_bytes", json_integer(rule->chunk_bytes));
    return object;
}

static int print_json(const struct table *table) {
    struct rules rules = table_rules(table);
    json_t *list = json_array();
    for (size_t i = 0; i < rules.count; i++) {
        if (json_array_append_new(list, rule_json(&rules.items[i])) != 0) {
            json_decref(list);
            return cli_print_json(NULL);
        }
    }
    return cli_print_json(json_pack("{s:i, s:o}", "version", TABLE_VERSION, "rules", list));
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

/* `path` NULL means the built-in table. */
static int show(const char *path, int (*print)(const struct table *)) {
    struct error error;
    struct table *table = path ? table_load(path, &error) : table_default(&error);
    if (!table)
        return cli_fail("%s", error.text);
    int status = print(table);
    table_destroy(table);
    return status;
}

static int run_action(const char *action, int file_count, char **files, bool as_json) {
    if (strcmp(action, "check") == 0)
        return file_count == 1 ? show(files[0], as_json ? print_json : print_normal_form)
                               : cli_usage_error("check takes one file");
    if (strcmp(action, "default") == 0)
        return file_count == 0 ? show(NULL, as_json ? print_json : print_as_written)
                               : cli_usage_error("unexpected argument \"%s\"", files[0]);
    return cli_usage_error("unknown action \"%s\"; use check or default", action);
}

int command_table(int argc, char **argv) {
    static const struct option options[] = {
        {"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool as_json = false;
    for (int option; (option = cli_next_option(argc, argv, "h", options)) != -1;) {
        if (option == 'h') {
            fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        as_json = true;
    }
    if (optind == argc)
        return cli_usage_error("name an action: check or default");
    return run_action(argv[optind], argc - optind - 1, argv + optind + 1, as_json);
}
