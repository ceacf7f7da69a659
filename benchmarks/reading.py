"""Time `inspect` through the real command, and the reading of a workbook, on made-up cohorts.

python benchmarks/reading.py
python benchmarks/reading.py --against OTHER_CHECKOUT/src
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

INSPECT = "from survdescent.cli import main; main()"
# The module had another name in the first release.
READ = """
import importlib.util, pathlib, sys, time
name = "files.formats" if importlib.util.find_spec("survdescent.data.files") else "table_file"
read_table = importlib.import_module(f"survdescent.data.{name}").read_table
started = time.perf_counter()
read_table(pathlib.Path(sys.argv[1]))
print(time.perf_counter() - started)
"""
SOURCE = Path(__file__).resolve().parents[1] / "src"


def cohort(rows: int, features: int) -> pd.DataFrame:
    """With an identifier, two categories and missing values."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, features - 2))
    event_time = 50 * random.exponential(size=rows) / np.exp(0.5 * x[:, :3].sum(1))
    censored_at = random.uniform(6, 120, rows)
    x[random.random(x.shape) < 0.01] = np.nan
    frame = pd.DataFrame(x.round(3)).add_prefix("x")
    return frame.assign(
        patient_id=[f"P{row}" for row in range(rows)],
        sex=random.choice(["F", "M"], rows),
        stage=random.choice(["I", "II", "III", "IV"], rows),
        months=np.minimum(event_time, censored_at).round(2),
        status=1 * (event_time <= censored_at),
    )


def run(source: Path, program: str, *arguments: object) -> tuple[float, float, str]:
    """Seconds on the clock, seconds of CPU, and what the program printed."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)}, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.perf_counter() - started, cpu, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="The src folder of another version, to time as well.")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    sources, repeats = [SOURCE, *filter(None, [arguments.against])], range(arguments.repeats)
    print(f"Medians of {arguments.repeats} runs.")
    with tempfile.TemporaryDirectory() as folder:
        text, workbook = Path(folder, "cohort.csv"), Path(folder, "cohort.xlsx")
        for rows, features in ((2000, 20), (100_000, 50)):
            cohort(rows, features).to_csv(text, index=False)
            for source in sources:
                words = ["inspect", text, "--time", "months", "--event", "status"]
                wall, cpu, _ = zip(*(run(source, INSPECT, *words) for _ in repeats), strict=True)
                print(
                    f"inspect {rows:,} x {features}: {median(wall):.2f} s, {median(cpu):.2f} s of CPU "
                    f"({source})"
                )
        cohort(10_000, 20).to_excel(workbook, index=False)
        for source in sources:
            seconds = median(float(run(source, READ, workbook)[2]) for _ in repeats)
            print(f"workbook 10,000 x 20: read in {seconds:.2f} s ({source})")


if __name__ == "__main__":
    main()
