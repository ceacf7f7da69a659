#!/usr/bin/env bash
# Usage: slurm_node.sh FOLDER COMMAND...
# Runs COMMAND on a one-node SLURM with accounting and two pretend GPUs. The node has its own network,
# mounts and processes, so it disturbs no real cluster, and its daemons end when COMMAND does.
set -euo pipefail

if [ $$ != 1 ]; then
  exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi
state=$1
shift
host=$(hostname -s)

await() {
  for _ in {1..240}; do
    "$@" &>/dev/null && return
    sleep 0.5
  done
  tail "$state"/*.log >&2
  echo "The node did not start: $*" >&2
  exit 1
}

ip link set lo up
ip address add 127.0.0.2/8 dev lo # name look-ups fail while 127.0.0.1 is the only address

# Every daemon keeps its usual paths, which here lead to the scratch folder.
for folder in /etc/slurm /etc/munge /run /var/lib/munge /var/log/munge; do
  mkdir -p "$state$folder"
  mount --bind "$state$folder" $folder
done
mkdir /run/munge "$state"/{controller,node}
mknod "$state/gpu0" c 1 3
mknod "$state/gpu1" c 1 5

echo "Name=gpu File=$state/gpu[0-1]" >/etc/slurm/gres.conf
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=tiny
SlurmctldHost=$host(127.0.0.1)
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000 Gres=gpu:2
PartitionName=only Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
SlurmdParameters=config_overrides
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
ProctrackType=proctrack/linuxproc
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStorageTRES=gres/gpu
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldLogFile=$state/controller.log
SlurmdLogFile=$state/node.log
CONF
install -m 600 /dev/stdin /etc/slurm/slurmdbd.conf <<CONF
DbdHost=localhost
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
LogFile=$state/accounting.log
CONF

mungekey
munged --force
database=(--no-defaults --user=root --datadir="$state/database")
mariadb-install-db "${database[@]}" &>"$state/database.log"
mariadbd "${database[@]}" --skip-grant-tables --bind-address=127.0.0.1 --socket=/run/database &>>"$state/database.log" &
await mariadb-admin --no-defaults --socket=/run/database status
slurmdbd
await sacctmgr list cluster
slurmctld
slurmd
await bash -c '[ "$(sinfo --noheader --format=%T)" = idle ]'
await sacctmgr --immediate add account lab
await sacctmgr --immediate add user root account=lab

"$@"
