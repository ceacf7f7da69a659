#!/usr/bin/env bash
# The tiny study through sbatch. The node's GPUs are pretend: jobs can be given one, but cannot train on it.
source "$(dirname "$0")/common.sh"

if [ "${1:-}" != on-node ]; then
  require_root
  debian_packages slurmctld slurmd slurmdbd slurm-client munge mariadb-server iproute2
  bash "$repo/tests/routes/slurm_node.sh" "$scratch" env TMPDIR="$scratch" bash "$0" on-node
  exit
fi

cd "$repo"
install_own_loss
on_cluster=(
  snakemake --profile profiles/slurm "${with_own_loss[@]}" --directory "$scratch/run" --latency-wait 3
  --group-components scoring=4
  --default-resources slurm_account=lab slurm_partition=only
  --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3
)
accounting() { sacct --allocations --noheader --parsable2 --format=JobID,State,ReqTRES,Timelimit,SubmitLine; }

# Each job on the cluster costs two starts of Snakemake, so the steps before training run here.
quietly snakemake --cores "$cores" "${with_own_loss[@]}" --directory "$scratch/run" --until fit_baseline

echo "With the profile's defaults, training asks for a GPU, and refuses the CPU when torch cannot use it:"
# The --config would discard a profile's own.
if "${on_cluster[@]}" --config checkpoint_seconds=30 --retries 0 --jobs 1 &>"$scratch/refusal"; then
  fail "the study finished without a usable GPU"
fi
grep -rq "Cannot train on a GPU" "$scratch/run/logs/train" || fail "no training job refused: $(tail -n 40 "$scratch/refusal")"
accounting | grep rule_train_ | grep -q 'gres/gpu=1' || fail "no GPU request: $(accounting)"

echo "With slurm_gres, it asks by --gres alone:"
"${on_cluster[@]}" --config slurm_gres=gpu:1 --retries 0 --jobs 1 &>"$scratch/refusal" || true
asked=$(accounting | grep rule_train_ | tail -n 1)
[[ $asked == *gres/gpu=1*--gres=gpu:1* && $asked != *--gpus* ]] || fail "not by --gres: $asked"

echo "Training on the CPU while holding a GPU, with one job cancelled and one preempted:"
"${on_cluster[@]}" --config device=cpu --set-resources train:gpu=1 &>"$scratch/study" &
study=$!
# Prints the ID and the comment, which names the rule and wildcards, of a running training job other than $1.
wait_for_training_job() {
  until squeue --noheader --states=RUNNING --format='%i %k' | grep -v "^$1 " | grep -m 1 rule_train_; do
    kill -0 $study 2>/dev/null || fail "no training job ran: $(tail -n 40 "$scratch/study")"
    sleep 0.5
  done
}
cancelled=$(wait_for_training_job none)
scancel "${cancelled%% *}"
wait_for_training_job "${cancelled%% *}" >/dev/null
sbatch --quiet --job-name=preemptor --account=lab --partition=urgent --cpus-per-task=2 --output=/dev/null --wrap=true
wait $study || fail "the study did not finish: $(tail -n 60 "$scratch/study")"

accounting | grep -v preemptor >"$scratch/jobs"
cut -d '|' -f 1-4 "$scratch/jobs"
grep -q "^${cancelled%% *}|CANCELLED" "$scratch/jobs" || fail "no job was cancelled"
grep -q "|PREEMPTED|.*rule_train_" "$scratch/jobs" || fail "no training job was preempted"
grep rule_train_ "$scratch/jobs" | grep -v gres/gpu=1 && fail "a training job asked for no GPU"
others=$(grep -v rule_train_ "$scratch/jobs") || fail "only training reached the cluster"
grep gres/gpu= <<<"$others" && fail "another job asked for a GPU"
grep -v group_ <<<"$others" && fail "a short job was submitted outside a group"
retry=$(grep -F -- "${cancelled#* }" "$scratch/jobs" | grep COMPLETED | cut -d '|' -f 3,4)
[ "$retry" != "$(grep "^${cancelled%% *}|" "$scratch/jobs" | cut -d '|' -f 3,4)" ] || fail "the retry asked for no more"
expect_same_as_venv "$scratch/run"
expect_own_loss "$scratch/run"
