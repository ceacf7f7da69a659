"""What any model makes of each feature, found by changing that feature and predicting again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from survdescent.audit.small_counts import LEAST_SHOWN, is_rare_level
from survdescent.audit.trial import Trial
from survdescent.core.curves import Curves
from survdescent.core.outcomes import Array
from survdescent.core.time_grid import rounded
from survdescent.data.cohort import Column, Features
from survdescent.estimators.base import Estimator

MOST_FEATURES = 60
_MOST_SHUFFLED, _LEAST_SHUFFLED = 1000, 150
_ROWS_AVERAGED = 200
_POINTS, _MOST_LEVELS = 15, 12
_ROWS_AT_ONCE, _VALUES_AT_ONCE = 10_000, 5_000_000

# A feature's place among the columns, and the values `[rows]` that it is given.
Change = tuple[int, Array]


def shuffled(model: Estimator, trial: Trial, split: int, errors: Array) -> dict[str, Array]:
    """How much each test row's error rises when one feature is shuffled among those rows.

    `errors` is `[test rows]`. `rises` is `[shuffled_rows, features]`, and NaN for a feature not tried.
    """
    random, tested = np.random.default_rng([split, *b"shuffle"]), trial.tested[split]
    # Few rows are shuffled several times over, and of many only some.
    places = np.resize(random.permutation(len(tested)), np.clip(len(tested), _LEAST_SHUFFLED, _MOST_SHUFFLED))
    rows = tested[places]
    features = trial.cohort.features.take(rows)
    tried = _leading(model, features)
    changes = [(place, random.permutation(features.values[:, place])) for place in tried]
    batches = _changed(model, features, changes)
    after = np.concatenate([trial.errors(curves, np.tile(rows, copies)) for curves, copies in batches])
    rises = np.full((len(rows), len(features.columns)), np.nan, dtype=np.float32)
    rises[:, tried] = after.reshape(len(tried), -1).T - errors[places, None]
    return {"shuffled_rows": rows, "rises": rises}


def average_risks(model: Estimator, features: Features, horizon: float) -> pd.DataFrame:
    """The mean predicted risk by `horizon`, had every row each `value` or `level` of one feature."""
    some = features.take(np.random.default_rng(0).permutation(len(features))[: 25 * _ROWS_AVERAGED])
    # Rows at even steps of risk stand for the cohort far better than as many random ones.
    step = max(1, len(some) // _ROWS_AVERAGED)
    some = some.take(model.curves(some).risk().argsort()[step // 2 :: step])
    points = [
        (place, features.columns[place].name, value, level)
        for place in _leading(model, some)
        for value, level in _points(features.columns[place], features.values[:, place])
    ]
    batches = _changed(model, some, [(place, np.full(len(some), value)) for place, _, value, _ in points])
    at = np.array([horizon])
    risks = [risk for curves, copies in batches for risk in curves.incidence(at).reshape(copies, -1).mean(1)]
    table = pd.DataFrame([point[1:] for point in points], columns=["feature", "value", "level"])
    return table.assign(value=table["value"].where(table["level"] == ""), time=horizon, risk=risks)


def _points(column: Column, values: Array) -> list[tuple[float, str]]:
    """Values that enough rows have or lie beyond, each with its label if it is a level."""
    present = np.sort(values[~np.isnan(values)])
    distinct, sizes = np.unique(present, return_counts=True)
    if column.levels is not None or len(distinct) <= 2:
        commonest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS])
        shown = distinct[commonest[sizes[commonest] >= LEAST_SHOWN]]
        labels = [column.levels[int(value)] if column.levels else f"{value:g}" for value in shown]
        return [
            (value, label) for value, label in zip(shown, labels, strict=True) if not is_rare_level(label)
        ]
    left_out = max(LEAST_SHOWN, len(present) // 20)
    inner = present[left_out:-left_out]
    if not inner.size or inner[0] == inner[-1]:
        return []
    if len(few := np.unique(inner)) <= _POINTS and (few == few.round()).all():
        return [(value, "") for value in few]
    spread = np.union1d(
        np.linspace(inner[0], inner[-1], 5), np.quantile(inner, np.linspace(0, 1, _POINTS - 3))
    )
    digits = 3 + int(np.log10(np.abs(inner).max() / np.ptp(inner)).clip(0))
    return [(value, "") for value in np.unique(rounded(spread, digits))]


def _leading(model: Estimator, features: Features) -> Array:
    """The places of all features or, of very many, of those that go most with the model's own scores."""
    if len(features.columns) <= MOST_FEATURES:
        return np.arange(len(features.columns))
    score = model.curves(features).risk()
    centred = pd.DataFrame(features.values).pipe(lambda values: values - values.mean()).fillna(0).to_numpy()
    lengths = np.linalg.norm(centred, axis=0)
    strength = np.abs((score - score.mean()) @ centred) / np.where(lengths > 0, lengths, 1)
    return np.sort(np.argsort(-strength, kind="stable")[: MOST_FEATURES // 2])


def _changed(model: Estimator, features: Features, changes: list[Change]) -> Iterator[tuple[Curves, int]]:
    """Curves for copies of the rows, one after another and each with one change, and how many copies."""
    step = max(1, min(_ROWS_AT_ONCE // len(features), _VALUES_AT_ONCE // features.values.size))
    for first in range(0, len(changes), step):
        batch = changes[first : first + step]
        copies = np.tile(features.values, (len(batch), 1, 1))
        for copy, (place, values) in zip(copies, batch, strict=True):
            copy[:, place] = values
        yield model.curves(replace(features, values=np.concatenate(copies))), len(batch)
