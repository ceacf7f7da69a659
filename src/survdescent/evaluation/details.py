"""Test-split values that are more than one number, made only for studies whose figures show them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from survdescent.core.curves import Curves, ProportionalCurves
from survdescent.core.errors import Undefined
from survdescent.evaluation.brier import brier_by_time
from survdescent.evaluation.calibration import calibration_groups
from survdescent.evaluation.concordance import auc_by_time
from survdescent.evaluation.yardstick import Yardstick

Row = dict[str, Any]

_EVERY = 5  # of the grid's times
_PERCENTILES = (10, 30, 50, 70, 90)


def times(curves: Curves, yardstick: Yardstick) -> Iterator[Row]:
    """`position` runs from 0 to 1 along the grid, so that seeds with different grids can be averaged."""
    grid = yardstick.grid
    series = {"brier": (grid[::_EVERY], brier_by_time(curves, yardstick)[::_EVERY])}
    try:
        series["auc"] = auc_by_time(curves, yardstick)
    except Undefined as reason:
        yield {"metric": "auc", "reason": str(reason)}
    for metric, (at, values) in series.items():
        for time, value in zip(at, values, strict=True):
            position = round((time - grid[0]) / (grid[-1] - grid[0]), 3)
            yield {"metric": metric, "time": time, "position": position, "value": value}


def calibration(curves: Curves, yardstick: Yardstick) -> Iterator[Row]:
    for group, (rows, predicted, observed) in enumerate(calibration_groups(curves, yardstick)):
        yield {
            "time": yardstick.horizon,
            "group": group,
            "rows": rows,
            "predicted": predicted,
            "observed": observed,
        }


def scores(curves: Curves, yardstick: Yardstick) -> Iterator[Row]:
    """50 evenly spaced quantiles of the centred risk scores."""
    if isinstance(curves, ProportionalCurves):
        centred = curves.score - curves.score.mean()
        yield from ({"value": value} for value in np.quantile(centred, (np.arange(50) + 0.5) / 50))


def examples(curves: Curves, yardstick: Yardstick) -> Iterator[Row]:
    """The chance of not having had the event, for the rows at five percentiles of predicted risk."""
    by_risk = curves.risk().argsort(kind="stable")
    at = np.linspace(0, yardstick.grid[-1], 40)
    survival = 1 - curves.take(by_risk[np.array(_PERCENTILES) * len(by_risk) // 100]).incidence(at)
    for percentile, curve in zip(_PERCENTILES, survival, strict=True):
        yield from ({"percentile": percentile, "time": t, "value": s} for t, s in zip(at, curve, strict=True))


DETAILS: dict[str, Callable[[Curves, Yardstick], Iterator[Row]]] = {
    detail.__name__: detail for detail in (times, calibration, scores, examples)
}
