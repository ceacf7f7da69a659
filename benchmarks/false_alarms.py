"""Count the clean cohorts that a check refuses, among seeded ones with skewed, whole and tied columns.

python benchmarks/false_alarms.py --cohorts 500
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from clean_cohorts import clean_cohort, refusal


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.cohorts)
    refused = {seed: message for seed in seeds if (message := refusal(clean_cohort(seed)))}
    for seed, message in refused.items():
        print(f"Seed {seed}: {message}")
    print(f"{len(refused)} of {len(seeds)} clean cohorts were refused.")


if __name__ == "__main__":
    main()
