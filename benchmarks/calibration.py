"""Each loss of NeuralSurvival, with its defaults, against the true risk on simulated cohorts.

    python -m benchmarks.calibration > docs/results/calibration.csv

`error` is the mean absolute error of the incidence at times 2 and 5 on new rows. `spread` is the standard
deviation of the predicted incidence at time 5 over that of the true one. Both are means over seeds.
"""

import argparse
import sys
from itertools import product

import pandas as pd
from threadpoolctl import threadpool_limits

from tests.simulated_risks import LOSSES, SCENARIOS, measure_calibration


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[150, 400, 3000])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    records = [
        {"scenario": scenario, "rows": row_count, "loss": loss}
        | measure_calibration(loss, scenario, row_count, seed)._asdict()
        for scenario, row_count, loss, seed in product(SCENARIOS, options.rows, LOSSES, range(options.seeds))
    ]
    means = pd.DataFrame(records).groupby(["scenario", "rows", "loss"], sort=False).mean()
    means.to_csv(sys.stdout, float_format="%.3f")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
