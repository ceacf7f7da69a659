#!/usr/bin/env bash
# Copies from results/ what the repository keeps of the named studies, and the table of claims.
# To keep another table or figure, put a file of its name in docs/results/<study>/.
set -euo pipefail
shopt -s nullglob

for study in "$@"; do
  if [[ -f results/$study/evidence.csv ]]; then
    cp "results/$study/evidence.csv" "resources/evidence/$study.csv"
  fi
  for kept in docs/results/"$study"/*.csv; do cp "results/$study/tables/${kept##*/}" "$kept"; done
  for kept in docs/results/"$study"/*.png; do cp "results/$study/figures/${kept##*/}" "$kept"; done
done

prose=$(sed '/^<!-- make findings/q' docs/findings.md)
printf '%s\n%s\n' "$prose" "$(< results/_claims/claims.md)" > docs/findings.md
