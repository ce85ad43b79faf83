#include "daemon/machine.h"

#include "daemon/base/alloc.h"

#include <errno.h>
#include <hwloc.h>
#include <string.h>

static hwloc_topology_t topology;

static colld_status bind_to(const char *cpus, struct error *error) {
    hwloc_bitmap_t set = must(hwloc_bitmap_alloc());
    colld_status status = COLLD_OK;
    if (cpus[strspn(cpus, "0123456789,-")] || hwloc_bitmap_list_sscanf(set, cpus) != 0 ||
        hwloc_bitmap_iszero(set))
        status = error_set(error, COLLD_ERR_INVALID,
                           "--cpus takes a list such as 0-3,8, not \"%s\"", cpus);
    else if (hwloc_set_cpubind(topology, set, HWLOC_CPUBIND_PROCESS) != 0)
        status = error_set(error, COLLD_ERR_INVALID, "cannot run on the cores %s (%s); check lscpu",
                           cpus, strerror(errno));
    hwloc_bitmap_free(set);
    return status;
}

colld_status machine_start(const char *cpus, struct error *error) {
    /* Plugins would load drivers for devices that the daemon never asks about. */
    setenv("HWLOC_PLUGINS_PATH", "", false);
    if (hwloc_topology_init(&topology) != 0 ||
        hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(topology) != 0)
        return error_set(error, COLLD_ERR_RESOURCE, "cannot read this node's topology (%s)",
                         strerror(errno));
    return cpus ? bind_to(cpus, error) : COLLD_OK;
}

void machine_stop(void) {
    if (topology)
        hwloc_topology_destroy(topology);
}

uint64_t machine_cache_bytes(void) {
    static const hwloc_obj_type_t levels[] = {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE};
    uint64_t bytes = 0;
    for (size_t i = 0; i < ARRAY_LEN(levels) && bytes == 0; i++)
        for (hwloc_obj_t cache = NULL;
             (cache = hwloc_get_next_obj_by_type(topology, levels[i], cache));)
            bytes += cache->attr->cache.size;
    return bytes > 0 ? bytes : 32 * MIB; /* Some hypervisors hide the caches. */
}

uint32_t machine_default_lanes(void) {
    uint32_t lanes = (uint32_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) / 16;
    struct cores *own = cores_create();
    cores_add_process(own, 0);
    uint32_t own_count = cores_count_and_destroy(own);
    return MAX(MIN(MIN(lanes, 4), own_count), 1);
}

struct cores *cores_create(void) {
    return must(hwloc_bitmap_alloc());
}

/* A process that cannot be asked is taken to run anywhere. */
void cores_add_process(struct cores *cores, pid_t pid) {
    hwloc_bitmap_t set = must(hwloc_bitmap_alloc());
    if (hwloc_get_proc_cpubind(topology, pid, set, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_copy(set, hwloc_topology_get_allowed_cpuset(topology));
    hwloc_bitmap_or((hwloc_bitmap_t)cores, (hwloc_bitmap_t)cores, set);
    hwloc_bitmap_free(set);
}

uint32_t cores_count_and_destroy(struct cores *cores) {
    int count = hwloc_bitmap_weight((hwloc_bitmap_t)cores);
    hwloc_bitmap_free((hwloc_bitmap_t)cores);
    return (uint32_t)count;
}
