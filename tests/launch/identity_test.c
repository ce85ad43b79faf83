/* What a rank makes of the variables that launchers set. */
#include "client/launcher.h"
#include "tests/support/rows.h"

#include <fnmatch.h>
#include <stdio.h>

#define ALLOCATION "SLURM_JOB_ID=77 SLURM_JOB_NODELIST=n[03-09] SLURM_PROCID=0 SLURM_NTASKS=8 "
#define STEP_ON(hosts) ALLOCATION "SLURM_STEP_ID=2 SLURM_STEP_NODELIST=" hosts " "
#define MPIRUN "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=4 OMPI_COMM_WORLD_LOCAL_SIZE=2 "
#define MPIRUN_4(addresses) MPIRUN "PMIX_NAMESPACE=15 OMPI_MCA_orte_hnp_uri=14.0;" addresses " "
#define MPIRUN_5 MPIRUN "PMIX_NAMESPACE=prterun-head-2-46@1 "

static const struct row {
    const char *name;
    const char *environment;
    const char *wanted; /* "RANK_VARIABLE JOB ROOT", or the error; with wildcards. */
} rows[] = {
    {"a range", STEP_ON("n[05-07]"), "SLURM_PROCID slurm-77.2 n05"},
    {"a list in brackets", STEP_ON("n[5,7-9]"), "* n5"},
    {"one number in brackets", STEP_ON("n[5],m[6-7]"), "* n5"},
    {"plain names", STEP_ON("big-a,big-b"), "* big-a"},
    {"a name before a range", STEP_ON("gpu-1,n[1-4]"), "* gpu-1"},
    {"two dimensions and a suffix", STEP_ON("r[2-3]-n[07,09-12]-ib,x"), "* r2-n07-ib"},
    {"a bracket that is never closed", STEP_ON("n[5-"), "* n5"},
    {"one node needs no root", STEP_ON("n05") "SLURM_STEP_NUM_NODES=1", "* slurm-77.2 "},
    {"a batch script", ALLOCATION, "*Slurm job 77, but srun did not start it*"},
    {"the shell of salloc", STEP_ON("n03") "SLURM_STEP_ID=4294967290", "*srun did not start it*"},
    {"a step without hosts", ALLOCATION "SLURM_STEP_ID=0", "*SLURM_STEP_NODELIST is not set*"},
    {"a name meant for other steps too", STEP_ON("n[5-6]") "COLLD_JOB=all", "* slurm-77.2 n5"},
    {"Open MPI 4", MPIRUN_4("tcp://10.0.0.1:555"), "OMPI*RANK mpirun-10.0.0.1:555-15 10.0.0.1"},
    {"Open MPI 4 with many addresses", MPIRUN_4("tcp://10.0.0.1,172.17.0.1:555;tcp6://[::2]:7"),
     "* mpirun-10.0.0.1:555-15 10.0.0.1"},
    {"Open MPI 5", MPIRUN_5, "OMPI_COMM_WORLD_RANK prterun-head-2-46@1 head-2"},
    {"mpirun on one host", MPIRUN_5 "OMPI_COMM_WORLD_LOCAL_SIZE=4", "* prterun-head-2-46@1 "},
    {"mpirun in an allocation", STEP_ON("n[04-09]") MPIRUN_5, "OMPI* prterun-head-2-46@1 n03"},
    {"an unknown Open MPI", MPIRUN "PMIX_NAMESPACE=15", "Open MPI*set COLLD_JOB*"},
    {"Hydra out of sight", "MPI_LOCALNRANKS=1 PMI_RANK=0", "Hydra*no hydra_pmi_proxy*"},
    {"Slurm's PMI is not Hydra", STEP_ON("n[5-6]") "PMI_RANK=0 PMI_FD=9", "SLURM_PROCID *"},
    {"colld's own variables come first", STEP_ON("n[5-6]") MPIRUN_5 "COLLD_JOB=mine COLLD_RANK=0",
     "COLLD_RANK mine "},
    {"a rank without a name", MPIRUN_5 "COLLD_RANK=0", "COLLD_JOB is not set*"},
    {"no launcher", "", "COLLD_JOB is not set*srun*"},
};

static void the_launcher_is_recognised(void **state) {
    const struct row *row = *state;
    char text[1024];
    snprintf(text, sizeof text, "%s", row->environment);
    clearenv();
    for (char *rest = text, *word; (word = strtok_r(rest, " ", &rest));) {
        const char *name = strsep(&word, "=");
        setenv(name, word, true);
    }

    struct launch launch;
    struct error error;
    if (launcher_identify(&launch, &error) == COLLD_OK)
        snprintf(text, sizeof text, "%s %s %s", launch.rank_variable, launch.job, launch.root_host);
    else
        snprintf(text, sizeof text, "%s", error.text);
    if (fnmatch(row->wanted, text, 0) != 0)
        fail_msg("got \"%s\", not \"%s\"", text, row->wanted);
}

int main(void) {
    return RUN_ROWS(rows, the_launcher_is_recognised);
}
