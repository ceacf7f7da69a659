# Sourced by each route's check: a scratch folder that is removed at the end, and the run to compare with.
set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
tiny=$repo/tests/tiny.yaml
venv=$(dirname "$(command -v snakemake)")
cores=${ROUTE_CORES:-2}
# Not in /tmp, which Apptainer shares with the host and so would hide a missing bind.
scratch=$(mktemp -d /var/tmp/survdescent.XXXXXX)

stop_services() { :; }
trap 'stop_services; rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/output" 2>&1 || {
    tail -n 60 "$scratch/output" >&2
    fail "$*"
  }
}

require_root() {
  [ "$(id -u)" = 0 ] || fail "this check needs root on Debian; run it in a machine that you can spare"
}

debian_packages() {
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" = installed ] && return
  quietly apt-get update
  # Installing must not start the packages' system-wide services.
  local policy=/usr/sbin/policy-rc.d
  if [ ! -e $policy ]; then
    printf '#!/bin/sh\nexit 101\n' >$policy && chmod +x $policy
    local borrowed=$policy
  fi
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >"$scratch/output" 2>&1 ||
    local failed=yes
  rm -f ${borrowed:+"$borrowed"}
  [ -z "${failed:-}" ] || fail "apt-get install $*: $(tail "$scratch/output")"
}

# Installs a program from conda-forge into the scratch folder, unless it is on PATH.
conda_forge_program() {
  command -v "$1" >/dev/null && return
  local installer
  installer=$(command -v micromamba || command -v conda) || fail "install micromamba or conda first"
  quietly env CONDA_PKGS_DIRS="$scratch/packages" \
    "$installer" create --yes --prefix "$scratch/$1" --override-channels --channel conda-forge "$1"
  PATH=$PATH:$scratch/$1/bin
}

# The reference stays in build/, where Snakemake keeps it up to date for all routes.
expect_same_as_venv() {
  local folder=$1 metrics=results/tiny/metrics.csv
  [ -s "$folder/results/tiny/report.html" ] || fail "$folder has no report"
  quietly "$venv/snakemake" $metrics --snakefile "$repo/Snakefile" --cores "$cores" \
    --configfile "$tiny" --directory "$repo/build/reference"
  "$venv/python" "$repo/tests/routes/compare_metrics.py" "$repo/build/reference/$metrics" "$folder/$metrics"
}

with_own_loss=(--configfile "$tiny" "$repo/tests/routes/own_loss.yaml")
install_own_loss() {
  install -D "$repo/tests/my_losses.py" "$scratch/site/lab_losses.py"
  export PYTHONPATH=$scratch/site${PYTHONPATH:+:$PYTHONPATH}
}

expect_own_loss() {
  scores() { grep -F "$1:Exponential," "$2/results/own/metrics.csv" | cut -d , -f 3-; }
  scores lab_losses "$1" | grep ",test,ibs,0\." >/dev/null || fail "the installed loss has no score"
  [ "$(scores my_losses.py "$1")" = "$(scores lab_losses "$1")" ] || fail "the two copies of the loss differ"
  echo "A user's loss trains, from a file and from a module."
}
