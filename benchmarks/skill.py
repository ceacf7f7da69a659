"""Skill and Harrell's C of AutoSurvival beside tuned peers, on SurvSet's development cohorts.

    pip install SurvSet
    python -m benchmarks.skill --cache FOLDER > docs/results/skill.csv

Skill is the percentage by which the mean test IBS over ten 70/30 splits is under Kaplan-Meier's. Each score
is kept in the cache as it comes, so a run resumes, and `--redo AutoSurvival` refits that model alone.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import pandas as pd
from lifelines.utils import concordance_index
from threadpoolctl import threadpool_limits

import survdescent as sd
from benchmarks.cohorts import DEVELOPMENT, Brier, features, outcomes, split, survset_cohort
from benchmarks.peers import PEERS, tuned
from survdescent.data.encoding import Encoder
from survdescent.data.frames import features_from_frame

OURS, SEEDS = "AutoSurvival", range(10)


def predict(model, train, test, times):
    if model == OURS:
        fitted = sd.AutoSurvival(progress=False, accept=["unseen_level"])  # the peers score such rows too
        fitted.fit(features(train), train[["time", "event"]])
        return fitted.predict_survival(features(test), times).to_numpy(), fitted.predict(features(test))
    rows = features_from_frame(features(pd.concat([train, test])))
    x = Encoder.fit(rows.take(slice(len(train)))).encode(rows)
    return tuned(PEERS[model], x[: len(train)], outcomes(train))(x[len(train) :], times)


def score(model, frame, seed):
    train, test = split(frame, seed)
    brier, start = Brier(outcomes(train), outcomes(test)), time.process_time()
    survival, risk = predict(model, train, test, brier.times)
    return {
        "seconds": time.process_time() - start,
        "ibs": brier(survival),
        "kaplan_meier": brier.of_kaplan_meier,
        "c": concordance_index(test["time"], -risk, test["event"]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--models", nargs="+", default=[OURS, *PEERS])
    parser.add_argument("--redo", nargs="+", default=[])
    options, rows = parser.parse_args(), []
    options.cache.mkdir(parents=True, exist_ok=True)
    frames = {name: survset_cohort(name) for name in DEVELOPMENT}
    for seed, name, model in ((s, n, m) for s in SEEDS for n in frames for m in options.models):
        kept = options.cache / f"{name}-{model}-{seed}.json"
        if model in options.redo or not kept.exists():
            kept.write_text(json.dumps(score(model, frames[name], seed)))
        rows.append({"cohort": name, "model": model} | json.loads(kept.read_text()))
    means = pd.DataFrame(rows).groupby(["cohort", "model"], sort=False).mean()
    means["skill"] = 100 * (1 - means["ibs"] / means["kaplan_meier"])
    means[["skill", "c", "seconds"]].to_csv(sys.stdout, float_format="%.3f")
    print(means.groupby("model", sort=False)[["skill", "c", "seconds"]].mean().round(3), file=sys.stderr)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
