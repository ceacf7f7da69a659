"""CPU time and peak memory of the workflow and its jobs.

python -m benchmarks.jobs start                # each rule's start-up
python -m benchmarks.jobs compare CHECKOUT     # beside another checkout: the default run, a rerun, a dry run
python -m benchmarks.jobs heavy [DOWNLOADS]    # the heaviest kinds; the directory is for SUPPORT's file
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import yaml

from survdescent.config.bundle import BUNDLE
from survdescent.core.registry import FIGURES, VARIANTS
from survdescent.planning.code_hash import PACKAGE

REPEAT_COUNT = 5
EVERYTHING = {
    "variants": list(VARIANTS),
    "figures": list(FIGURES),
    "baselines": [],
    "widths": [16],
    "epochs": 300,
}
WIDE = {"seeds": 5, "epochs": 3, "baselines": []}
CASES = [
    ("evaluate", "scenario A", {"datasets": ["scenario_a"], "seeds": 20, **EVERYTHING}),
    ("evaluate", "the same, ten times the rows", {"datasets": ["tenfold"], "seeds": 3, **EVERYTHING}),
    ("evaluate", "SUPPORT", {"datasets": ["support"], "seeds": 5, **EVERYTHING}),
    (
        "evaluate",
        "SUPPORT, N-MTLR",
        {"datasets": ["support"], "seeds": 5, "models": ["n_mtlr"], **EVERYTHING},
    ),
    ("train", "scenario A, width 2048", {"datasets": ["scenario_a"], "widths": [2048], **WIDE}),
    (
        "train",
        "PC-Hazard, width 1024",
        {"datasets": ["indicator_200"], "widths": [1024], "models": ["pc_hazard"], "intervals": 50, **WIDE},
    ),
    (
        "fit_baseline",
        "forest on SUPPORT",
        {"datasets": ["support"], "seeds": 1, "baselines": ["random_survival_forest"]},
    ),
]


class Measurement(NamedTuple):
    cpu_seconds: float  # with child processes
    wall_seconds: float
    output: str


def measure_python(*arguments: str, directory: str = ".", checkout: Path = BUNDLE) -> Measurement:
    environment = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(checkout / "src")}
    cpu_before = sum(os.times()[2:4])
    started = time.monotonic()
    process = subprocess.run(
        [sys.executable, *arguments], cwd=directory, env=environment, capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{process.stderr[-3000:]}")
    output = process.stdout + process.stderr
    return Measurement(sum(os.times()[2:4]) - cpu_before, time.monotonic() - started, output)


def measure_snakemake(directory: str, checkout: Path, *options: str) -> Measurement:
    command = ["-m", "snakemake", f"--snakefile={checkout}/Snakefile", "--cores=all", *options]
    return measure_python(*command, directory=directory, checkout=checkout)


def print_startup_times() -> None:
    """Up to the call of a job's `run`: the interpreter and all imports."""
    print("| Rule | CPU seconds |\n|---|--:|")
    for path in sorted(PACKAGE.glob("jobs/[a-z]*.py")):
        if "\ndef run(" in path.read_text():
            code = f"from survdescent.jobs.__main__ import import_job; import_job('{path.stem}')"
            seconds = min(measure_python("-c", code).cpu_seconds for _ in range(REPEAT_COUNT))
            print(f"| {path.stem} | {seconds:.2f} |", flush=True)


def compare_checkouts(other_checkout: str, *options: str) -> None:
    """`options` go to Snakemake for the run and the rerun."""
    print("| Checkout | Command | Jobs | Training jobs | CPU seconds | Wall seconds |")
    print("|---|---|--:|--:|--:|--:|")
    for checkout in (Path(other_checkout).absolute(), BUNDLE):
        with tempfile.TemporaryDirectory() as directory:
            for label, arguments, repeat_count in (
                ("run", options, 1),
                ("rerun with nothing to do", options, REPEAT_COUNT),
                ("dry run of interpolation", ["--dry-run", "--config", "run=interpolation"], 1),
            ):
                best = min(measure_snakemake(directory, checkout, *arguments) for _ in range(repeat_count))
                counts = dict(re.findall(r"^(total|train) +(\d+)$", best.output, re.MULTILINE))
                jobs = f"{counts.get('total', 0)} | {counts.get('train', 0)}"
                seconds = f"{best.cpu_seconds:.1f} | {best.wall_seconds:.1f}"
                print(f"| {checkout.name} | {label} | {jobs} | {seconds} |", flush=True)


def print_heavy_jobs(downloads: str = "downloads") -> None:
    """From the jobs' logs, so the time is wall time, with the imports."""
    shared = {
        "downloads": str(Path(downloads).absolute()),
        "datasets": {"tenfold": {"like": "scenario_a", "rows": 10_000}},
    }
    print("| Job | Members | Seconds for each member, with start-up | Peak MB |\n|---|--:|--:|--:|")
    for rule, name, study in CASES:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "config.yaml").write_text(yaml.safe_dump(shared | {"studies": {"bench": study}}))
            measure_snakemake(directory, BUNDLE, "--configfile=config.yaml", f"--until={rule}")
            [log] = Path(directory).glob(
                f"logs/{rule}/*-{'*forest*' if rule == 'fit_baseline' else 'd2-*'}/*.log"
            )
            [(seconds, megabytes)] = re.findall(r"Finished in (\S+) s, .* (\d+) MB", log.read_text())
        seed_count = study["seeds"]
        print(
            f"| {rule}: {name} | {seed_count} | {float(seconds) / seed_count:.2f} | {megabytes} |", flush=True
        )


if __name__ == "__main__":
    commands = {"start": print_startup_times, "compare": compare_checkouts, "heavy": print_heavy_jobs}
    commands[sys.argv[1]](*sys.argv[2:])
