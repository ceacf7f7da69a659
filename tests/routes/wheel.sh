#!/usr/bin/env bash
# The tiny study in an empty folder, from a built wheel (with an audit) and from a git URL (the last commit).
source "$(dirname "$0")/common.sh"

quietly python -m build --wheel --outdir "$scratch/dist" "$repo"
python -m venv "$scratch/venv"
# Compiling only what is imported is much quicker than compiling all of torch.
unset PYTHONDONTWRITEBYTECODE
# No constraints: the wheel's own requirements must resolve.
install=("$scratch/venv/bin/pip" install --no-compile)
# Neither venv is on this PATH, as after `pipx install`.
survdescent=(env PATH=/usr/bin:/bin "$scratch/venv/bin/survdescent")

use_installed() {
  mkdir "$scratch/$1"
  cd "$scratch/$1"
  quietly "${survdescent[@]}" init
  quietly "${survdescent[@]}" run --dry-run --profile slurm
  grep -q gpu=1 "$scratch/output" || fail "the packaged SLURM profile asks for no GPU"
  quietly "${survdescent[@]}" run --cores "$cores" --configfile "$tiny"
  expect_same_as_venv "$PWD"
}

echo "From the wheel:"
quietly "${install[@]}" "$scratch"/dist/*.whl
use_installed wheel
PYTHONPATH=$repo/tests:$repo/src python -c 'from made_up_cohorts import patients; patients(100).to_csv("trial.csv", index=False)'
quietly "${survdescent[@]}" audit trial.csv --time months --event died --features age,dose --splits 2 \
  --cores "$cores" --out audited
"${survdescent[@]}" predict audited/results/audit/model trial.csv --times 12 >predictions.csv
[ "$(wc -l <predictions.csv)" = 101 ] || fail "the audit's model did not predict for every row"
echo "The audit's model predicts."

echo "From git:"
quietly "$scratch/venv/bin/pip" uninstall --yes survdescent
quietly "${install[@]}" "git+file://$repo"
use_installed git
