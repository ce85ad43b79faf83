#include "daemon/reload.h"

#include "daemon/base/log.h"
#include "daemon/rollout.h"
#include "daemon/roster.h"
#include "daemon/service.h"
#include "proto/memfd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void adopt(struct table *table, struct error *result) {
    if (!table) {
        log_warning("the table stays as it was: %s", result->text);
        return;
    }
    table_destroy(service.table);
    service.table = table;
    service.table_version++;
    log_info("the table is now %s", table_name(table));
    error_set(result, COLLD_OK, "%s", service.card.node.host);
    rosters_visit(rollout_to_roster);
}

void reload_from_file(const char *path) {
    struct error result;
    adopt(path ? table_load(path, &result) : table_default(&result), &result);
}

void reload_from_memory(const char *name, int fd, struct error *result) {
    struct stat file;
    int seals = fcntl(fd, F_GET_SEALS);
    bool is_sealed = seals >= 0 && (seals & F_SEAL_SHRINK) && fstat(fd, &file) == 0;
    char *text = is_sealed ? memfd_map(fd, 0, (size_t)file.st_size, false) : NULL;
    if (!text) {
        error_set(result, COLLD_ERR_INVALID, "the daemon was sent no table");
        return;
    }
    adopt(table_parse(name, text, (size_t)file.st_size, result), result);
    munmap(text, (size_t)file.st_size);
}
