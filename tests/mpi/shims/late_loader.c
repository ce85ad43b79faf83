/* Runs the `main` of a library, so that MPI is loaded late and in private, as Python loads it. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv) {
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*run)(int, char **) = library ? dlsym(library, "main") : NULL;
    if (run)
        return run(argc - 1, argv + 1);
    fprintf(stderr, "%s\n", dlerror());
    return 1;
}
