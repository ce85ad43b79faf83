#include "tests/faults/kit/census.h"

#include "tests/support/folder.h"
#include "tests/support/rows.h"

#include <dirent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <unistd.h>

static struct path proc_path(pid_t pid, const char *name) {
    struct path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

static void add_port(struct port_list *list, uint16_t port) {
    assert_true(list->count < ARRAY_LEN(list->ports));
    list->ports[list->count++] = port;
}

/* Returns false unless it is a TCP connection. */
static bool note_socket(struct census *census, int fd) {
    struct tcp_info info;
    struct sockaddr_in address = {0};
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info}) != 0)
        return false;
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    if (info.tcpi_state != TCP_LISTEN && info.tcpi_state != TCP_CLOSE)
        return true;
    add_port(info.tcpi_state == TCP_LISTEN ? &census->listening : &census->reserved,
             ntohs(address.sin_port));
    return false;
}

static void note_descriptor(struct census *census, int process, DIR *folder, const char *name) {
    char target[64] = "";
    /* UCX makes a timer along with its first connection, and keeps it. */
    if (readlinkat(dirfd(folder), name, target, sizeof target - 1) < 0 || strstr(target, "timerfd"))
        return;
    int copy = pidfd_getfd(process, (int)strtol(name, NULL, 10), 0);
    if (note_socket(census, copy))
        census->connections++;
    else
        census->descriptors++;
    census->clients += strstr(target, "pidfd") != NULL;
    close(copy);
}

static size_t count_shared_mappings(pid_t pid) {
    char *maps = file_read(proc_path(pid, "maps").text, NULL);
    size_t count = 0;
    for (const char *at = maps; (at = strstr(at, "memfd:colld")); at++)
        count++;
    free(maps);
    return count;
}

struct census census_take(pid_t pid) {
    struct census census = {.shared_mappings = count_shared_mappings(pid)};
    int process = pidfd_open(pid, 0);
    DIR *folder = opendir(proc_path(pid, "fd").text);
    assert_true(process >= 0);
    assert_non_null(folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        note_descriptor(&census, process, folder, entry->d_name);
    if (folder)
        closedir(folder);
    close(process);
    return census;
}

uint64_t census_figure(pid_t pid, const char *name) {
    char *status = file_read(proc_path(pid, "status").text, NULL);
    uint64_t value = strtoull(strchr(strstr(status, name), ':') + 1, NULL, 10);
    free(status);
    return value;
}

bool census_is_stopped(pid_t pid) {
    char *status = file_read(proc_path(pid, "status").text, NULL);
    bool is_stopped = strstr(status, "State:\tT") != NULL;
    free(status);
    return is_stopped;
}

uint64_t census_cpu_ns(pid_t pid) {
    clockid_t clock;
    struct timespec used;
    assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
    assert_int_equal(clock_gettime(clock, &used), 0);
    return (uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec;
}
