"""Seeded cohorts that have no fault, but whose columns are as awkward as real ones."""

import numpy as np
import pandas as pd

from survdescent.core.errors import InputError
from survdescent.data.cohort_file import cohort_from_table
from survdescent.data.files.table import table_from_frame

COLUMNS = {
    "age": lambda r, n: r.normal(r.uniform(45, 80), r.uniform(5, 13), n).clip(18, 104).round(),
    "z": lambda r, n: r.normal(size=n).round(r.integers(1, 4)),
    "lab": lambda r, n: r.lognormal(r.uniform(0, 6), r.uniform(0.4, 2), n).round(r.integers(0, 3)),
    "cost": lambda r, n: (10 * (1 + r.pareto(r.uniform(1, 3), n))).round(),
    "nodes": lambda r, n: r.negative_binomial(r.uniform(0.3, 2), r.uniform(0.1, 0.7), n),
    "visits": lambda r, n: r.poisson(r.uniform(0.3, 8), n),
    "packs": lambda r, n: (r.random(n) < r.uniform(0.1, 0.6)) * r.gamma(2, 15, n).round(),
    "change": lambda r, n: r.normal(r.uniform(0, 6), r.uniform(1, 4), n).round(),
    "grade": lambda r, n: r.integers(1, r.integers(3, 11), n),
    "flag": lambda r, n: 1 * (r.random(n) < r.uniform(0.03, 0.5)),
    "karnofsky": lambda r, n: 100 - 10 * r.binomial(7, 0.25, n),
    "percent": lambda r, n: (100 * r.beta(r.uniform(0.4, 6), r.uniform(0.4, 3), n)).round(),
    "year": lambda r, n: r.integers(1995, 2020, n),
    "dose": lambda r, n: r.choice([0, 12.5, 25, 50, 100], n),
}


def clean_cohort(seed):
    """40 to 3,000 rows, with 1 to 12 such columns, a site, gaps at random, and times that may be tied."""
    random = np.random.default_rng([seed, *b"clean"])
    rows = int(np.exp(random.uniform(np.log(40), np.log(3000))))
    kinds = random.choice(list(COLUMNS), random.integers(1, 13))
    frame = pd.DataFrame({f"{kind}_{place}": COLUMNS[kind](random, rows) for place, kind in enumerate(kinds)})
    effects = random.normal(size=len(kinds))
    score = (frame.rank(pct=True) - 0.5) @ (effects / np.linalg.norm(effects) * random.uniform(0, 5))
    event_time = (random.exponential(size=rows) / np.exp(score)) ** random.uniform(0.5, 1.3)
    study_end = np.quantile(event_time, random.uniform(0.4, 0.98))
    censored_at = np.minimum(random.uniform(0, random.uniform(1, 6) * study_end, rows), study_end)
    step = study_end / random.choice([5, 12, 60, 120, 365, 3650])
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.02, 0.2]))
    time = pd.Series(np.ceil(np.minimum(event_time, censored_at) / step))
    return frame.assign(
        site=[f"site {site}" for site in random.integers(random.integers(2, 30), size=rows)],
        patient_id=random.permutation(rows),
        time=time.mask(random.random(rows) < random.choice([0, 0, 0.03])),
        status=1 * (event_time <= censored_at),
    )


def refusal(frame):
    """The message with which the cohort is refused when every column is a feature, or None."""
    features = list(frame.columns.drop(["patient_id", "time", "status"]))
    try:
        cohort_from_table(table_from_frame(frame), time="time", event="status", features=features)
    except InputError as error:
        return str(error)
    return None
