"""How often a validation's intervals cover the truth, and `evaluate`'s time beside riskRegression's.

python benchmarks/validation.py coverage --cohorts 1000 --rows 1000
python benchmarks/validation.py time 2000 100000
python benchmarks/validation.py memory 2000000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import survdescent as sd
from survdescent.evaluation.validation import validate

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from made_up_validations import POPULATIONS

SURVDESCENT = Path(sys.executable).with_name("survdescent")
HORIZONS, FEATURES = (12, 36, 60), 10
# Score gives only the AUC and the two Brier scores.
SCORE = f"""
suppressMessages({{library(riskRegression); library(prodlim); library(survival)}})
rows <- data.table::fread(commandArgs(TRUE)[1])
risks <- 1 - as.matrix(data.table::fread(commandArgs(TRUE)[2])[, 1:{len(HORIZONS)}])
times <- c{HORIZONS}
scores <- Score(list(risks), Hist(months, status) ~ 1, rows, times = times, summary = "ipa", contrasts = NULL)
"""
# The rest of evaluate's measures, but for the IBS and the ICI's interval.
THE_REST = """
observed <- summary(survfit(Surv(months, status) ~ 1, rows), times)
harrell <- concordance(Surv(months, status) ~ risks[, 1], rows, reverse = TRUE)
for (k in seq_along(times)) {
  index <- log(-log(1 - risks[, k]))
  uno <- concordance(Surv(months, status) ~ index, rows, reverse = TRUE, timewt = "n/G2", ymax = times[k])
  slope <- coxph(Surv(months, status & months <= times[k]) ~ index, rows)
  bent <- coxph(Surv(months, status & months <= times[k]) ~ splines::ns(index, 2), rows)
  baseline <- summary(survfit(bent, se.fit = FALSE), times[k])$surv
  ici <- mean(abs(1 - baseline^exp(predict(bent)) - risks[, k]))
}
"""
IN_R = {"R, Score alone": SCORE, "R, the same measures": SCORE + THE_REST}


def coverage(cohorts: int, rows: int) -> pd.DataFrame:
    """In percent. An interval that is missing counts as a miss."""
    table = {}
    for name, population in POPULATIONS.items():
        covered = dict.fromkeys(population.truth, 0)
        for seed in range(1, cohorts + 1):
            scores = validate(**population.cohort(rows, seed)).horizons[0].scores
            for measure, true in population.truth.items():
                found = scores[measure]
                covered[measure] += found.low is not None and found.low <= true <= found.high
        table[name] = pd.Series(covered) * 100 / cohorts
    return pd.DataFrame(table).T.round(1)


def cohort(rows: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, FEATURES - 1)).round(3)
    stage = random.integers(4, size=rows)
    event_time = 70 * random.exponential(size=rows) / np.exp(0.4 * x[:, :4].sum(1) + 0.3 * (stage - 1.5))
    end = random.uniform(6, 120, rows)
    outcome = {"months": np.minimum(event_time, end).round(4), "status": (event_time <= end).astype(int)}
    return pd.DataFrame(x).add_prefix("x").assign(stage=np.array(["I", "II", "III", "IV"])[stage], **outcome)


def measured(*command: object, output: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and peak memory in GB."""
    start = time.perf_counter()
    with output.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command[:2]} failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def timings(sizes: list[int], with_r: bool) -> pd.DataFrame:
    """Whole commands, from the start of the process, for a Cox model at three horizons."""
    results = {}
    with tempfile.TemporaryDirectory() as name:
        model, new, risks, log = (Path(name, part) for part in ("model", "new.csv", "risks.csv", "log"))
        train = cohort(2000, 0)
        y = train[["months", "status"]].set_axis(["time", "event"], axis=1)
        sd.CoxPH().fit(train.drop(columns=["months", "status"]), y).save(model)
        shared = [model, new, "--times", ",".join(map(str, HORIZONS))]
        evaluate = [SURVDESCENT, "evaluate", *shared, "--time", "months", "--event", "status"]
        for rows in sizes:
            cohort(rows, 1).to_csv(new, index=False)
            results[rows, "predict"] = measured(SURVDESCENT, "predict", *shared, output=risks)
            results[rows, "evaluate"] = measured(*evaluate, output=log)
            results[rows, "evaluate --out"] = measured(*evaluate, "--out", Path(name, str(rows)), output=log)
            for label, code in IN_R.items() if with_r else ():
                Path(name, "script.R").write_text(code)
                results[rows, label] = measured("Rscript", Path(name, "script.R"), new, risks, output=log)
    return pd.DataFrame(results, ["seconds", "CPU seconds", "GB"]).T.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["coverage", "time", "memory"])
    parser.add_argument("sizes", nargs="*", type=int, default=[2000, 100_000])
    parser.add_argument("--cohorts", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1000)
    asked = parser.parse_args()
    if asked.what == "coverage":
        print(coverage(asked.cohorts, asked.rows).to_string())
    else:
        print(timings(asked.sizes, with_r=asked.what == "time").to_string())


if __name__ == "__main__":
    main()
