# shellcheck shell=bash
# A real Slurm on the test hosts: slurmctld on node0, which is also the login node, and slurmd on
# node1 to node3.

write_slurm_conf() {
    cat <<END
ClusterName=test
SlurmctldHost=node0
SlurmUser=root
AuthInfo=socket=/run/slurm/munge.sock
StateSaveLocation=/run/slurm/state
SlurmdSpoolDir=/run/slurm/%n
SlurmctldPidFile=/run/slurm/slurmctld.pid
SlurmdPidFile=/run/slurm/%n.pid
SlurmctldLogFile=/run/slurm/slurmctld.log
SlurmdLogFile=/run/slurm/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node[1-3] CPUs=8
PartitionName=all Nodes=ALL Default=YES
END
}

all_nodes_are_idle() { [ "$(on node0 sinfo --noheader --format '%D %t')" = "3 idle" ]; }

start_slurm() {
    local host
    export SLURM_CONF=/run/slurm/slurm.conf
    mkdir -p /run/slurm/state
    write_slurm_conf >"$SLURM_CONF"
    echo CgroupPlugin=cgroup/v1 >/run/slurm/cgroup.conf # The hosts have none to detect.
    make_key /run/slurm/munge.key
    munged --key-file /run/slurm/munge.key --socket /run/slurm/munge.sock \
        --pid-file /run/slurm/munge.pid --log-file /run/slurm/munge.log --seed-file /run/slurm/seed \
        --origin 127.0.0.1
    on node0 slurmctld
    for host in node1 node2 node3; do on "$host" slurmd; done
    eventually all_nodes_are_idle
}
