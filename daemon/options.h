/* The command line. */
#pragma once

#include "daemon/settings.h"

struct options {
    struct settings settings; /* With those of the configuration file. */
    bool only_checks;
};

/* Exits after --help, --version or a mistake. */
struct options options_parse(int argc, char **argv);
