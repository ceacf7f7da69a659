"""How often CoxPH's 95% intervals cover the truth, with rare events and a rare level.

python -m benchmarks.cox_coverage
"""

import numpy as np
import pandas as pd

import survdescent as sd

TRUTH = pd.Series({"sex": 0.5, "marker": 0.6, "site: b": 0.3, "site: rare": 0.0, "site: small": 0.0})


def covered(seed, rows=600):
    """By term: 1, 0, or NaN where no interval is given. About 8% of rows have an event."""
    random = np.random.default_rng(seed)
    site = np.concatenate([["rare"] * 5, ["small"] * 45, random.choice(["a", "b"], rows - 50)])
    X = pd.DataFrame({"sex": random.integers(0, 2, rows), "marker": random.normal(size=rows), "site": site})
    score = TRUTH["sex"] * X["sex"] + TRUTH["marker"] * X["marker"] + TRUTH["site: b"] * (site == "b")
    time, last_seen = 100 * random.exponential(size=rows) / np.exp(score), random.uniform(1, 9, rows)
    y = pd.DataFrame({"time": np.minimum(time, last_seen), "event": time <= last_seen})
    summary = sd.CoxPH().fit(X, y).summary()
    low, high = summary["hazard_ratio_low"], summary["hazard_ratio_high"]
    return np.exp(TRUTH).between(low, high).astype(float).where(low.notna())


if __name__ == "__main__":
    print(pd.DataFrame(map(covered, range(1000))).agg(["count", "mean"]).round(3))
