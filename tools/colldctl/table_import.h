/* colldctl table import. argv[0] is "import", and the result is the exit status. */
#pragma once

int table_import(int argc, char **argv);
