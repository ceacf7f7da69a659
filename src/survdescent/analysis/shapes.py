"""A verdict on each of a study's curves."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.analysis.summary import dead_networks, matching, summarise, width_curves
from survdescent.analysis.verdict import LEAST_SEEDS, LEAST_WIDTHS, CurveVerdict, adjust_family, judge

HIGHER_IS_BETTER = {"harrell_c": True, "ibs": False, "loss": False}


@dataclass(frozen=True)
class SeedCurves:
    """What a verdict is reached on: `values` as `[seeds, widths]`, and the seeds with a dead network."""

    values: pd.DataFrame
    test_train_ratio: float | None
    dead_seeds: list[int]


def judge_curves(results: Results, metric: str, variant: str) -> list[tuple[dict[str, Any], CurveVerdict]]:
    """On the test split, with Holm's correction across the study's curves of this metric and variant."""
    curves, dead = list(width_curves(results, results.metric(metric, variant))), dead_networks(results)
    family = [
        SeedCurves(
            testable_widths(values),
            results.test_train_ratio(curve["dataset"]),
            matching(dead, {key: curve[key] for key in results.curve_keys})["seed"].tolist(),
        )
        for curve, values in curves
    ]
    return list(zip((curve for curve, _ in curves), judge_family(family, metric), strict=True))


def judge_family(curves: Sequence[SeedCurves], metric: str) -> list[CurveVerdict]:
    """Each curve's verdict, after Holm's correction across them: on all seeds, and on the living ones."""
    verdicts = _adjusted(curves, metric)
    if not any(curve.dead_seeds for curve in curves):
        return verdicts
    living = [replace(one, values=one.values.drop(index=one.dead_seeds, errors="ignore")) for one in curves]
    return [
        replace(verdict, living=alive) if alive.seeds < verdict.seeds else verdict
        for verdict, alive in zip(verdicts, _adjusted(living, metric), strict=True)
    ]


def _adjusted(curves: Sequence[SeedCurves], metric: str) -> list[CurveVerdict]:
    verdicts = {
        index: judge(
            curve.values.to_numpy(),
            curve.values.columns.to_numpy(int),
            higher_is_better=HIGHER_IS_BETTER[metric],
            test_train_ratio=curve.test_train_ratio,
            family=len(curves),
        )
        for index, curve in enumerate(curves)
    }
    return list(adjust_family(verdicts).values())


def settings_that_descend(results: Results, curve: dict[str, Any]) -> tuple[int, int]:
    """Of the settings that a curve pools, how many show a second descent, and how many there are.

    Each is judged alone, with no correction for their number. `curve` includes `metric` and `variant`.
    """
    rows = matching(results.metric(curve["metric"], curve["variant"]), curve)
    ratio = results.test_train_ratio(curve["dataset"])
    alone = [
        SeedCurves(own.pivot_table("value", "seed", "width").astype(float), ratio, [])
        for _, own in rows.groupby(results.pooled)
    ]
    return sum(judge_family([one], curve["metric"])[0].descends_again for one in alone), len(alone)


def peak_sizes(results: Results) -> pd.DataFrame:
    """For each curve and metric at the last epoch: its classical minimum, its peak and the rise between."""
    rows = []
    for metric in HIGHER_IS_BETTER:
        summary = summarise(results, results.metric(metric))
        for curve, verdict in judge_curves(results, metric, "final"):
            settings = {key: curve[key] for key in results.curve_keys}
            cells, own = matching(results.cells, settings), matching(summary, settings).set_index("width")
            least, most = (
                own["mean"].get(width, math.nan) for width in (verdict.first_optimum, verdict.peak)
            )
            parameters = own["parameters"].get(verdict.peak, math.nan)
            rise = asdict(verdict.rise) if verdict.rise else {}
            row = {"metric": metric, "minimum_width": verdict.first_optimum, "at_minimum": least}
            row |= {"peak_width": verdict.peak, "at_peak": most, "peak_parameters": parameters}
            row |= {f"per_training_{n}": parameters / cells[f"train_{n}s"].iloc[0] for n in ("row", "event")}
            row |= {"ratio": most / least if least > 0 else math.nan, "rise": rise.get("size")}
            row |= {key: rise.get(key) for key in ("low", "high", "p_value")}
            rows.append(settings | row | {"seeds": verdict.seeds, "failed": cells["failed"].sum()})
    return pd.DataFrame(rows)


def testable_widths(values: pd.DataFrame) -> pd.DataFrame:
    """Widths that were run with only a few seeds must not cost the others their verdict."""
    enough = values.loc[:, values.count() >= LEAST_SEEDS]
    return enough if enough.shape[1] >= LEAST_WIDTHS else values
