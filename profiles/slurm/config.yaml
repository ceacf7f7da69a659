# A SLURM cluster. Training asks for one GPU a job; without GPUs, add --config device=cpu.
# Give your account and partition with --default-resources slurm_account=... slurm_partition=...
# If the cluster takes only --gres, add --config slurm_gres=gpu:1.
__use_yte__: true
__definitions__:
  # Not under `config:`, which any --config on the command line would discard without a word.
  - import os; os.environ.setdefault("SURVDESCENT_DEVICE", "cuda")

executor: slurm
jobs: 100
local-cores: 2  # for downloads, stamps, claims and an audit's report, which run where Snakemake does
retries: 5  # each with more memory and time, from the last checkpoint
latency-wait: 60
slurm-status-command: squeue
# Short jobs share a SLURM job, up to `group-components` of them.
groups:
  [simulate=data, read_cohort=data, split=data, fit_baseline=baselines, evaluate=scoring, evaluate_baselines=scoring,
   aggregate=report, figure=report, table=report, page=report, audit_folds=audit, audit_widths=audit, audit_model=audit]
group-components: [data=16, baselines=16, scoring=32, audit=8]
cores: 1  # The plugin runs a group's jobs in turn, so their times must add up and their cores must not.
