#include "client/mpi/loaded.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

struct search {
    int to_skip;
    char path[PATH_MAX];
};

/* dlopen must wait until the loader has let go of its list. */
static int copy_path(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    if (search->to_skip-- > 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", object->dlpi_name);
    return 1;
}

/* Describes the library, this one or one that it needs, that defines `symbol`. */
static bool find_from(const char *path, const char *symbol, Dl_info *definer) {
    void *handle = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? dlsym(handle, symbol) : NULL;
    bool found = address && dladdr(address, definer);
    if (handle)
        dlclose(handle);
    dlerror(); /* The program must not find our failures there. */
    return found;
}

void *loaded_find(const char *symbol) {
    struct search search = {0};
    Dl_info definer;
    for (int index = 0; dl_iterate_phdr(copy_path, &search); search.to_skip = ++index)
        if (find_from(search.path, symbol, &definer))
            return dlopen(definer.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return NULL;
}

bool loaded_defines(const void *code, const char *symbol) {
    Dl_info holder, definer;
    return dladdr(code, &holder) && find_from(holder.dli_fname, symbol, &definer) &&
           definer.dli_fbase == holder.dli_fbase;
}

static int copy_count(struct dl_phdr_info *object, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = object->dlpi_adds;
    return 1;
}

unsigned long long loaded_count(void) {
    unsigned long long count = 0;
    dl_iterate_phdr(copy_count, &count);
    return count;
}
