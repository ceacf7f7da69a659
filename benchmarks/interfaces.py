"""Time inspect, audit, predict and the Python API on made-up cohorts, through the real commands.

python benchmarks/interfaces.py typical large --cores 2
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

SURVDESCENT = Path(sys.executable).with_name("survdescent")
OUTCOME = ["--time", "months", "--event", "status"]
PREDICTED_VALUES, PREDICTED_ROWS = 5_000_000, 100_000
API = """
import sys, pandas, survdescent
survdescent.load(sys.argv[1]).predict_survival(pandas.read_csv(sys.argv[2]), [12, 36])
"""


@dataclass(frozen=True)
class Case:
    rows: int
    features: int
    rounded_to: float = 1e-4  # months


CASES = {
    "typical": Case(2000, 20),
    "large": Case(100_000, 50),
    "small": Case(150, 7),
    "wide": Case(500, 2000),
    "ties": Case(2000, 20, rounded_to=12),
}


def cohort(case: Case, rows: int, seed: int) -> pd.DataFrame:
    """With an interaction, so that a network is worth saving; a category; and missing values."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, case.features - 1))
    stage = random.integers(4, size=rows)
    score = 0.5 * x[:, :3].sum(1) + 0.7 * x[:, 0] * x[:, 3] + 0.4 * np.abs(x[:, 4]) + 0.3 * (stage - 2)
    event_time = 50 * (random.exponential(size=rows) / np.exp(score)) ** (1 / 1.3)
    censored_at = random.uniform(6, 120, rows)
    x[random.random(x.shape) < 0.01] = np.nan
    return (
        pd.DataFrame(x.round(3))
        .add_prefix("x")
        .assign(
            stage=np.array(["I", "II", "III", "IV"])[stage],
            months=np.ceil(np.minimum(event_time, censored_at) / case.rounded_to) * case.rounded_to,
            status=(event_time <= censored_at).astype(int),
        )
    )


def measure(command: list[object]) -> dict[str, float]:
    """Peak memory is that of all the command's processes together, sampled five times a second."""
    before, started, peak = psutil.Process().cpu_times(), time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while True:
            peak = max(peak, resident_bytes(process))
            try:
                status = process.wait(0.2)
                break
            except psutil.TimeoutExpired:
                continue
    if status:
        sys.exit(f"{command[1]} failed.")
    wall, after = time.perf_counter() - started, psutil.Process().cpu_times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return {"wall_s": round(wall, 1), "cpu_s": round(cpu, 1), "peak_mb": round(peak / 1e6)}


def resident_bytes(root: psutil.Process) -> int:
    try:
        return sum(process.memory_info().rss for process in (root, *root.children(recursive=True)))
    except psutil.NoSuchProcess:  # one ended meanwhile; the next sample counts
        return 0


def run_case(name: str, folder: Path, audit_options: list[str]) -> None:
    case = CASES[name]
    folder.mkdir(parents=True)
    file, new, model = folder / "cohort.csv", folder / "new.csv", folder / "results/audit/model"
    frame, new_rows = cohort(case, case.rows, 0), min(PREDICTED_ROWS, PREDICTED_VALUES // case.features)
    frame.to_csv(file, index=False)
    cohort(case, new_rows, 1).to_csv(new, index=False)
    features = ["--features", ",".join(frame.columns[:-2])]
    audit = [SURVDESCENT, "audit", file, *OUTCOME, *features, "--times", "12,36", "--out", folder]
    for step, rows, command in (
        ("inspect", case.rows, [SURVDESCENT, "inspect", file, *OUTCOME]),
        ("audit", case.rows, [*audit, *audit_options]),
        ("predict", new_rows, [SURVDESCENT, "predict", model, new, "--times", "12,36"]),
        ("api", new_rows, [sys.executable, "-c", API, model, new]),
    ):
        print(name, step, rows, case.features, *measure(command).values(), sep=",", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--cores", default="2")
    parser.add_argument("--splits", help="default: the audit's own")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the cohorts and audits")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown case {min(unknown)!r}")
    options = ["--cores", arguments.cores, *(["--splits", arguments.splits] if arguments.splits else [])]
    print("case,step,rows,features,wall_s,cpu_s,peak_mb")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases or CASES:
            run_case(name, (arguments.keep or Path(scratch)) / name, options)


if __name__ == "__main__":
    main()
