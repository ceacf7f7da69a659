#!/bin/sh
# Installs the project into .venv with uv. Run from the repository root, by `make install`.
# The argument names the extra of pyproject.toml, by default dev.
# PYTHON names an interpreter, where the one of .python-version is in no usual location.
set -eu

version=$(cat .python-version)

fail() {
  echo "Error: $*" >&2
  exit 1
}

is_required_python() {
  [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$version" ]
}

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} "python$version" python3 "$(uv python find --system "$version" 2>/dev/null)"; do
    is_required_python "$candidate" && "$candidate" -c 'import sys; print(sys._base_executable)' && return
  done
}

python=$(find_python) || fail "Python $version is required, and was not found. Install it with your package manager," \
  "\`uv python install $version\` or \`conda create -n py python=$version\`, or give its path: make PYTHON=PATH."
command -v "${CC:-cc}" >/dev/null ||
  fail "No C compiler was found, and ecos and immutables have no wheel for Python $version. Install one (Debian: build-essential)."
[ -e "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
  fail "$python has no C headers. Install them (Debian: python$version-dev)."

uv=$(command -v uv) || {
  uv=.uv/bin/uv
  [ -x $uv ] || { "$python" -m venv .uv && .uv/bin/pip install --quiet uv; }
}
is_required_python .venv/bin/python || "$uv" venv --quiet --clear --seed --python "$python" .venv
# Bytecode is compiled now, since jobs may be unable to write it and would then compile torch at every start.
"$uv" pip install --quiet --compile-bytecode --python .venv --constraints envs/constraints.txt --editable ".[${1:-dev}]"
