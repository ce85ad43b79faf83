/* colldctl status: what this node's daemon is doing. */
#include "tools/colldctl/cli.h"
#include "tools/colldctl/commands.h"
#include "tools/colldctl/report.h"

int command_status(int argc, char **argv) {
    (void)argc, (void)argv;
    struct error error;
    json_t *report = report_fetch(NULL, &error);
    return report ? cli_print_json(report) : cli_fail("%s", error.text);
}
