#include "client/launcher.h"

#include "client/ancestry.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SET_TEXT(field, ...) snprintf(field, sizeof(field), __VA_ARGS__)

/* Slurm gives the highest numbers to steps that are not parallel, such as salloc's shell. */
#define FIRST_SPECIAL_STEP 0xfffffff0UL

const char *launcher_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static const char *text_of(const char *name) {
    const char *value = launcher_variable(name);
    return value ? value : "";
}

static colld_status fail_unnamed(const char *launcher, const char *missing, struct error *error) {
    return error_set(error, COLLD_ERR_INVALID,
                     "%s started this program, but %s; set COLLD_JOB, COLLD_RANK, COLLD_SIZE and "
                     "COLLD_ROOT",
                     launcher, missing);
}

/* The first host of a list such as "rack[2-3]n[07,09-12],gpu1" is "rack2n07". */
static void take_first_host(struct launch *launch, const char *list) {
    size_t length = 0;
    bool in_brackets = false;
    for (; *list && length + 1 < sizeof launch->root_host; list++) {
        if (in_brackets && (*list == ',' || *list == '-'))
            list += strcspn(list, "]") - 1;
        else if (*list == '[' || *list == ']')
            in_brackets = *list == '[';
        else if (*list == ',')
            break;
        else
            launch->root_host[length++] = *list;
    }
    launch->root_host[length] = '\0';
}

static bool have_one_value(const char *name, const char *other) {
    return strcmp(text_of(name), text_of(other)) == 0;
}

/* The ranks of mpirun know of no host in common but its own. In an allocation that may be a login
 * node, which need not have a daemon. */
static void choose_root(struct launch *launch, const char *local_size_variable, const char *host,
                        size_t host_length) {
    const char *allocation = launcher_variable("SLURM_JOB_NODELIST");
    if (have_one_value(local_size_variable, launch->size_variable))
        return;
    if (allocation)
        take_first_host(launch, allocation);
    else
        SET_TEXT(launch->root_host, "%.*s", (int)host_length, host);
}

static colld_status read_own_variables(struct launch *launch, struct error *error) {
    if (!launcher_variable("COLLD_JOB"))
        return error_set(error, COLLD_ERR_INVALID,
                         "COLLD_JOB is not set, though COLLD_RANK is; set both, or neither and "
                         "start the program with colldctl run, srun or mpirun");
    SET_TEXT(launch->job, "%s", text_of("COLLD_JOB"));
    return COLLD_OK;
}

/* Version 4 gives mpirun's address, as in "1560674304.0;tcp://10.0.0.1,10.1.0.1:55551", and a
 * namespace that is only a 16-bit hash. Version 5's is "prterun-HOST-PID@1". */
static colld_status read_open_mpi(struct launch *launch, struct error *error) {
    const char *space = text_of("PMIX_NAMESPACE");
    const char *address = strstr(text_of("OMPI_MCA_orte_hnp_uri"), "tcp://");
    const char *host = address ? address + strlen("tcp://") : strchr(space, '-');
    size_t host_length;
    if (address) {
        host_length = strcspn(host, ",:;");
        const char *port = host + strcspn(host, ":");
        SET_TEXT(launch->job, "mpirun-%.*s%.*s-%s", (int)host_length, host, (int)strcspn(port, ";"),
                 port, space);
    } else if (host && strchr(++host, '-')) {
        host_length = (size_t)(strrchr(host, '-') - host);
        SET_TEXT(launch->job, "%s", space);
    } else {
        return fail_unnamed("Open MPI", "PMIX_NAMESPACE does not name mpirun's host", error);
    }
    choose_root(launch, "OMPI_COMM_WORLD_LOCAL_SIZE", host, host_length);
    return COLLD_OK;
}

/* Hydra names a job only over PMI_FD, which can be used once and is left for the program's MPI. But
 * its proxy has mpiexec's "HOST:PORT" as an argument. */
static colld_status read_hydra(struct launch *launch, struct error *error) {
    struct process_word address =
        process_find_word(ancestor_named("hydra_pmi_proxy").pid, "cmdline", "--control-port", 1);
    if (!address.found)
        return fail_unnamed("Hydra", "/proc shows no hydra_pmi_proxy with a --control-port", error);
    SET_TEXT(launch->job, "mpiexec-%s", address.text);
    choose_root(launch, "MPI_LOCALNRANKS", address.text, strcspn(address.text, ":"));
    return COLLD_OK;
}

/* A batch script has SLURM_PROCID too, and the step variables of any step that submitted it. Then
 * only the title of its slurmstepd, "slurmstepd: [9.batch]", gives it away. */
static bool is_in_parallel_step(void) {
    const char *step = launcher_variable("SLURM_STEP_ID");
    struct process_word title =
        process_find_word(ancestor_named("slurmstepd").pid, "cmdline", "slurmstepd", 0);
    return step && strtoul(step, NULL, 10) < FIRST_SPECIAL_STEP && !strstr(title.text, ".batch]");
}

/* All components of a heterogeneous step see the same values. */
static colld_status read_slurm(struct launch *launch, struct error *error) {
    if (!is_in_parallel_step())
        return error_set(error, COLLD_ERR_INVALID,
                         "this program runs in Slurm job %s, but srun did not start it; put srun "
                         "before it",
                         text_of("SLURM_JOB_ID"));
    SET_TEXT(launch->job, "slurm-%s.%s", text_of("SLURM_JOB_ID"), text_of("SLURM_STEP_ID"));
    const char *hosts = launcher_variable("SLURM_STEP_NODELIST");
    if (!hosts)
        return fail_unnamed("srun", "SLURM_STEP_NODELIST is not set", error);
    if (strcmp(text_of("SLURM_STEP_NUM_NODES"), "1") != 0)
        take_first_host(launch, hosts);
    return COLLD_OK;
}

/* The first whose sign is set counts. Slurm is last, as mpirun uses it to start its own daemons. */
static const struct launcher {
    const char *sign;
    const char *rank_variable;
    const char *size_variable;
    colld_status (*read)(struct launch *launch, struct error *error);
    bool yields_to_inner_srun;
} launchers[] = {
    {"COLLD_RANK", "COLLD_RANK", "COLLD_SIZE", read_own_variables, false},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", read_open_mpi, true},
    {"MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", read_hydra, true},
    {"SLURM_JOB_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", read_slurm, false},
};

/* Whether Slurm's task had the variable from its start, so that it comes from whoever ran srun. */
static bool came_through_srun(const char *name) {
    return process_find_word(ancestor_named("slurmstepd").child, "environ", name, 0).found;
}

colld_status launcher_identify(struct launch *launch, struct error *error) {
    for (const struct launcher *one = launchers; one < launchers + ARRAY_LEN(launchers); one++) {
        if (launcher_variable(one->sign) &&
            !(one->yields_to_inner_srun && came_through_srun(one->sign))) {
            *launch = (struct launch){one->rank_variable, one->size_variable, "", ""};
            return one->read(launch, error);
        }
    }
    return error_set(error, COLLD_ERR_INVALID,
                     "%s is not set; start the program with colldctl run, srun, mpirun or mpiexec, "
                     "or set COLLD_JOB, COLLD_RANK and COLLD_SIZE",
                     launcher_variable("COLLD_JOB") ? "COLLD_RANK" : "COLLD_JOB");
}
