"""How often an audit says "better", on simulated cohorts in which it should and should not.

python benchmarks/verdicts.py docs/results/audit_verdicts.csv

It fits only what the verdict needs, in this process. Cohorts that are already in the file are not redone.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from survdescent.audit.cross_validation import cross_validate
from survdescent.audit.design import Design
from survdescent.audit.findings import Findings
from survdescent.audit.names import AUDITED, COX, KAPLAN_MEIER
from survdescent.audit.trial import Trial
from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Cohort, Column, Features

# In how many of 40 cohorts "better" may be said.
TARGETS = {"linear": (0, 2), "noise": (0, 2), "crossing": (32, 40), "interaction": (32, 40)}
TARGETS |= {"rare_linear": (0, 2), "rare_noise": (0, 2)}
# These kinds have events in 4% to 6% of their rows.
RARE_ROWS, RARE_MEDIAN_YEARS = 3000, 70
LINEAR_FORMS = ("exact times", "whole years", "calendar year")
NULL_ROWS, NULL_FEATURES = (300, 600, 1000, 2000), (5, 10, 20)


def simulate(kind: str, seed: int) -> tuple[Cohort, str]:
    """Times are in years. Where "better" would be wrong, size and form vary with the seed."""
    random = np.random.default_rng([seed, *kind.encode()])
    is_rare = kind.startswith("rare_")
    kind = kind.removeprefix("rare_")
    is_null = kind in ("linear", "noise")
    rows, features = (NULL_ROWS[seed % 4], NULL_FEATURES[seed // 12 % 3]) if is_null else (2000, 10)
    rows = RARE_ROWS if is_rare else rows
    form = LINEAR_FORMS[seed % 3] if kind == "linear" else LINEAR_FORMS[0]
    x = random.normal(size=(rows, features))
    x[:, 1] = x[:, 1] > 0
    score = 0 * x[:, 0] if kind == "noise" else x[:, :4] @ [0.5, 0.5, -0.3, 0.2]
    shape, censored_at = np.full(rows, 1.2), random.uniform(0.5, 12, rows)
    if kind == "interaction":
        score += 0.5 * x[:, 0] * x[:, 2]
    if kind == "crossing":
        # The two arms have the same median, but one's hazard falls while the other's rises.
        score, shape = score - 0.5 * x[:, 1], np.where(x[:, 1], 2.0, 0.7)
    if form == "calendar year":
        # The year has no effect on risk, but the study ends on one date for all.
        started = random.uniform(2005, 2019, rows)
        x[:, -1], censored_at = np.floor(started), 2020 - started
    median_years = RARE_MEDIAN_YEARS if is_rare else 4
    event_time = median_years * (random.exponential(size=rows) / (np.log(2) * np.exp(score))) ** (1 / shape)
    if form == "whole years":
        event_time, censored_at = np.ceil(event_time), np.minimum(np.ceil(censored_at), 5)
    outcomes = Outcomes(np.minimum(event_time, censored_at), event_time <= censored_at)
    return Cohort(Features(tuple(Column(f"x{n}") for n in range(features)), x), outcomes), form


def judge(kind: str, seed: int) -> dict[str, object]:
    (cohort, form), started = simulate(kind, seed), time.process_time()
    trial = Trial(cohort, Design())
    splits = range(len(trial.tested))
    findings = Findings(trial, [r for s in splits for r in cross_validate(trial, s, with_importance=False)])
    gain = findings.gain(AUDITED, COX)
    return {
        "kind": kind,
        "seed": seed,
        "form": form,
        "rows": len(cohort.outcomes),
        "features": len(cohort.features.columns),
        "events": cohort.outcomes.events,
        "verdict": findings.verdict,
        "gain_over_kaplan_meier": findings.gain(AUDITED, KAPLAN_MEIER).mean,
        "gain_over_cox": gain.mean,
        "gain_over_cox_low": gain.low,
        "gain_over_cox_high": gain.high,
        "cpu_s": round(time.process_time() - started, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", type=Path, help="a row is added for each cohort")
    parser.add_argument("--cohorts", type=int, default=40, help="of each kind")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--kinds", nargs="+", choices=TARGETS, default=list(TARGETS))
    arguments = parser.parse_args()
    path, seeds = arguments.csv, range(arguments.first_seed, arguments.first_seed + arguments.cohorts)
    done = set(pd.read_csv(path).set_index(["kind", "seed"]).index) if path.exists() else set()
    with threadpool_limits(1):
        for case in ((kind, seed) for seed in seeds for kind in arguments.kinds if (kind, seed) not in done):
            line = pd.DataFrame([judge(*case)])
            line.to_csv(path, mode="a", header=not path.exists(), index=False, float_format="%.4g")
    table = pd.read_csv(path)
    print(pd.crosstab(table["kind"], table["verdict"]).to_string())
    for kind, verdicts in table.groupby("kind")["verdict"]:
        (low, high), said = TARGETS[kind], (verdicts == "better").sum()
        print(f'{kind}: "better" in {said} of {len(verdicts)}; target {low} to {high} of 40')


if __name__ == "__main__":
    main()
