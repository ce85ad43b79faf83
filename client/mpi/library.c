#include "client/mpi/library.h"

#include "client/mpi/handle_map.h"
#include "client/mpi/loaded.h"

#include <dlfcn.h>
#include <stdio.h>

static const struct family {
    const char *name;
    const char *layer;
    const char *telltale; /* A symbol of its ABI alone. */
} families[] = {
    {"Open MPI", "libcolld-mpi-openmpi.so", "ompi_mpi_comm_world"},
    {"MPICH or a relative", "libcolld-mpi-mpich.so", "MPIR_Dup_fn"},
};

#ifdef OPEN_MPI
static const struct family *const own = &families[0], *const other = &families[1];
#else
static const struct family *const own = &families[1], *const other = &families[0];
#endif

static void *open_checked(void) {
    void *handle = loaded_find("PMPI_Comm_rank");
    if (!handle)
        die("%s finds no shared MPI library in this program", own->layer);
    if (dlsym(handle, own->telltale))
        return handle;
    if (dlsym(handle, other->telltale))
        die("this program uses %s, but %s is for %s; use %s instead", other->name, own->layer,
            own->name, other->layer);
    die("this program's MPI has the ABI of neither Open MPI nor MPICH; run it without %s",
        own->layer);
}

static void *find(const char *prefix, const char *name) {
    char symbol[128];
    snprintf(symbol, sizeof symbol, "%s%s", prefix, name);
    return dlsym(REMEMBERED(open_checked()), symbol);
}

void *library_find_function(const char *name) {
    void *function = find("PMPI_", name);
    return function ? function : find("PMPIX_", name);
}

void *library_function(const char *name) {
    void *function = library_find_function(name);
    if (!function)
        die("this program's MPI has no MPI_%s", name);
    return function;
}

/* The linker may have moved the object into the executable. */
void *library_object(const char *name) {
    void *original = find("", name);
    void *copy = dlsym(RTLD_DEFAULT, name);
    return copy ? copy : original;
}

bool library_is_fortran(const void *code) {
    static struct handle_map callers;
    static bool verdicts[] = {false, true};
    bool *verdict = handle_map_get(&callers, (uintptr_t)code);
    if (!verdict) {
        verdict = &verdicts[loaded_defines(code, "pmpi_init_")];
        handle_map_put(&callers, (uintptr_t)code, verdict);
    }
    return *verdict;
}
