#include "tests/support/hosts.h"

#include "tests/support/folder.h"
#include "tests/support/process.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

bool hosts_are_possible(void) {
    pid_t pid = process_fork();
    if (pid == 0)
        _exit(unshare(CLONE_NEWNET) != 0);
    return process_wait(pid) == 0;
}

static int open_own_network(void) {
    int fd = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
    assert_true(fd >= 0);
    return fd;
}

static void return_to(int network) {
    assert_int_equal(setns(network, CLONE_NEWNET), 0);
    close(network);
}

static int make_network(void) {
    int home = open_own_network();
    assert_int_equal(unshare(CLONE_NEWNET), 0);
    int network = open_own_network();
    return_to(home);
    return network;
}

static bool succeeds_in(int network, const char *command) {
    pid_t pid = process_fork();
    if (pid == 0) {
        assert_int_equal(setns(network, CLONE_NEWNET), 0);
        setenv("PATH", "/usr/sbin:/usr/bin:/sbin:/bin", true);
        execl("/bin/sh", "sh", "-ec", command, NULL);
        _exit(EXIT_FAILURE);
    }
    return process_wait(pid) == 0;
}

static void run_in(int network, const char *command) {
    if (!succeeds_in(network, command))
        fail_msg("this failed: %s", command);
}

static void add_host(struct hosts *hosts) {
    int host = hosts->count;
    hosts->networks[host] = make_network();
    hosts->count++;

    char command[256];
    snprintf(command, sizeof command,
             "ip link add name port%d mtu 9000 master bridge0 up type veth "
             "peer name eth0 mtu 9000 netns /proc/%d/fd/%d",
             host, getpid(), hosts->networks[host]);
    run_in(hosts->bridge, command);
    snprintf(command, sizeof command,
             "ip link set lo up; ip address add " HOST_SUBNET "%d/24 dev eth0; ip link set eth0 up",
             host + 1);
    hosts_run(hosts, host, command);
}

void hosts_init(struct hosts *hosts, int count) {
    *hosts = (struct hosts){.bridge = make_network()};
    run_in(hosts->bridge, "ip link add name bridge0 mtu 9000 up type bridge");
    while (hosts->count < count)
        add_host(hosts);
    for (int host = 0; host < count; host++)
        AWAIT(succeeds_in(hosts->networks[host], "ip link show eth0 | grep -q 'state UP'"));
}

void hosts_fini(struct hosts *hosts) {
    if (hosts->count > 0)
        close(hosts->bridge);
    while (hosts->count > 0)
        close(hosts->networks[--hosts->count]);
}

void hosts_enter(const struct hosts *hosts, int host) {
    char name[16];
    snprintf(name, sizeof name, "node%d", host);
    assert_int_equal(setns(hosts->networks[host], CLONE_NEWNET), 0);
    assert_int_equal(unshare(CLONE_NEWUTS | CLONE_NEWNS), 0);
    assert_int_equal(sethostname(name, strlen(name)), 0);
    /* UCX finds interfaces in sysfs, which shows the network of whoever mounted it. */
    assert_int_equal(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
    assert_int_equal(mount("sysfs", "/sys", "sysfs", 0, NULL), 0);
}

void hosts_run(const struct hosts *hosts, int host, const char *command) {
    assert_true(host < hosts->count);
    run_in(hosts->networks[host], command);
}

uint64_t hosts_bytes_sent(const struct hosts *hosts, int host) {
    enum { BYTES_SENT_COLUMN = 8 };
    int home = open_own_network();
    assert_int_equal(setns(hosts->networks[host], CLONE_NEWNET), 0);
    char *table = file_read("/proc/thread-self/net/dev", NULL);
    return_to(home);

    char *cursor = strstr(table, "eth0:") + strlen("eth0:");
    uint64_t value = 0;
    for (int column = 0; column <= BYTES_SENT_COLUMN; column++)
        value = strtoull(cursor, &cursor, 10);
    free(table);
    return value;
}
