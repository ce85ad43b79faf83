#include "tools/colldctl/table_import.h"

#include "colls/select/text_file.h"
#include "tools/colldctl/cli.h"
#include "tools/colldctl/import/import.h"

#include <string.h>
#include <strings.h>

static const char help[] =
    "Usage: colldctl table import --from ompi|ucc|mpich [OPTIONS] FILE\n"
    "Prints another library's tuning file as a colld table. Its opening comments list what could\n"
    "not be carried over. FILE may be - for standard input.\n\n"
    "  --from ompi    Open MPI's dynamic rules, classic or JSON\n"
    "  --from ucc     UCC's configuration file, or a TUNE string\n"
    "  --from mpich   MPICH's selection JSON\n"
    "  --two-level    Run the algorithms among nodes. The files mean among all ranks\n"
    "  --cpu NAME     Of UCC's sections for CPUs, keep those for this vendor or model\n\n"
    "Example: colldctl table import --from ompi tuned.rules > my.table\n";

static const struct format {
    const char *name;
    enum library library;
    bool (*read)(struct import *import, const char *text);
} formats[] = {
    {"ompi", LIBRARY_OPENMPI, ompi_read},
    {"ucc", LIBRARY_UCC, ucc_read},
    {"mpich", LIBRARY_MPICH, mpich_read},
};

static const struct format *find_format(const char *name) {
    for (size_t i = 0; i < ARRAY_LEN(formats); i++)
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    exit(cli_usage_error("--from takes ompi, ucc or mpich, not \"%s\"", name));
}

static int convert(struct import *import, const struct format *format, const char *text) {
    if (!text[strspn(text, " \t\n")])
        return cli_fail("%s: it is empty", import->name);
    if (!format->read(import, text))
        return cli_fail("%s:%s", import->name, import->error.text);

    import_write(stdout, import);
    size_t omissions = json_object_size(import->omissions);
    if (omissions > 0)
        cli_print_line(stderr, "%s: %zu not carried over; the table's opening comments list them",
                       import->name, omissions);
    return EXIT_SUCCESS;
}

int table_import(int argc, char **argv) {
    static const struct option options[] = {
        {"from", required_argument, NULL, 'f'},
        {"two-level", no_argument, NULL, 't'},
        {"cpu", required_argument, NULL, 'c'},
        {0},
    };
    struct import import = {0};
    const struct format *format = NULL;
    cli_set_command("table import");
    for (int option; (option = cli_next_option(argc, argv, "", options, help)) != -1;) {
        if (option == 'f')
            format = find_format(optarg);
        else if (option == 'c')
            import.cpu = optarg;
        else
            import.two_level = true;
    }
    if (!format)
        return cli_usage_error("name the file's format with --from ompi, ucc or mpich");
    if (argc - optind != 1)
        return cli_usage_error("import takes one file");

    import.name = argv[optind];
    import.library = format->library;
    import_init(&import);
    struct error error;
    char *text = text_file_read(strcmp(import.name, "-") == 0 ? NULL : import.name,
                                MAX_TABLE_BYTES / MIB, &error);
    int status =
        text ? convert(&import, format, text) : cli_fail("%s: %s", import.name, error.text);
    free(text);
    import_fini(&import);
    return status;
}
