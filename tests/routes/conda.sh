#!/usr/bin/env bash
# The tiny study and a user's loss under --use-conda.
source "$(dirname "$0")/common.sh"

conda_forge_program conda
export CONDA_PKGS_DIRS=$scratch/packages CONDA_REGISTER_ENVS=false CONDA_NUMBER_CHANNEL_NOTICES=0
# No settings of the user's, so that conda-forge is the only channel.
printf 'channels: [conda-forge]\nchannel_priority: strict\n' >"$scratch/condarc"
export CONDARC=$scratch/condarc

cd "$repo"
install_own_loss
quietly snakemake --cores "$cores" --use-conda "${with_own_loss[@]}" --directory "$scratch/run"
jobs_python=$("$scratch"/run/.snakemake/conda/*/bin/python --version)
grep -q "$jobs_python," "$scratch/run/results/tiny/provenance.json" || fail "jobs did not use $jobs_python"
expect_same_as_venv "$scratch/run"
expect_own_loss "$scratch/run"
