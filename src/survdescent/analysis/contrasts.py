"""Welch's tests of Harrell's C, as the double-descent paper uses them, beside paired and corrected ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from survdescent.analysis.paired import holm, mean_interval, welch
from survdescent.analysis.published import published_t, published_tests
from survdescent.analysis.results import Results, networks
from survdescent.analysis.shapes import testable_widths
from survdescent.analysis.summary import by_seed
from survdescent.analysis.sweeps import Sweep, plain_sweeps, sweeps
from survdescent.analysis.verdict import LEAST_SEEDS, worsenings
from survdescent.core.errors import Undefined

_BETWEEN_PLACES = {
    "dip": ("narrowest", "peak"),
    "recovery": ("peak", "widest"),
    "ends": ("narrowest", "widest"),
}
_COLUMNS = ["first", "second", "comparison", "seeds", "difference", "welch_t", "published_t"]
_COLUMNS += ["t_of_published_values", "welch_p", "paired_t", "paired_p", "corrected_p", "holm_p", "failed"]


def contrasts(results: Results) -> pd.DataFrame:
    """A row a test: the network with the settings `first`, less that with the settings `second`."""
    scores = by_seed(results, networks(results.metric("harrell_c")))
    curves = {
        sweep: sweep.own(scores).pivot(index="seed", columns="width", values="value").astype(float)
        for sweep in sweeps(results)
    }
    rows: list[dict[str, Any]] = []
    plain = plain_sweeps(curves)
    for sweep, values in curves.items():
        rows += _between_widths(results, sweep, values)
        if reference := plain.get(sweep):
            rows += _between_settings(results, (sweep, reference), (values, curves[reference]))
    table = pd.DataFrame(rows)
    if "paired_t" not in table:
        raise Undefined("A test needs two widths, or two settings, with values for two seeds or more.")
    tested = sum(sweep.verdict.tested for sweep in curves)
    table["holm_p"] = table.groupby("comparison")["corrected_p"].transform(
        lambda p_values: _holm_among(p_values, 0 if p_values.name == "setting" else tested)
    )
    return table[[column for column in _COLUMNS if column in table]]


def _between_widths(results: Results, sweep: Sweep, values: pd.DataFrame) -> Iterator[dict[str, Any]]:
    places, pairs = sweep.places, {}
    for name, (first, second) in _BETWEEN_PLACES.items():
        if first in places and second in places and places[first] != places[second]:
            pairs[name] = (places[first], places[second])
    for test in published_tests(results, sweep.settings):
        if "width" in test["against"]:
            pairs[f"published {test['against']['width']}"] = (test["width"], test["against"]["width"])
    complete, ratio = testable_widths(values).dropna(), results.test_train_ratio(sweep.dataset)
    testable = min(complete.shape) > 1
    corrected = worsenings(complete.to_numpy(), tuple(complete.columns), ratio) if testable else {}
    for pair in dict.fromkeys(pairs.values()):
        name = next(name for name, other in pairs.items() if other == pair)
        if set(pair) <= set(values):
            tests = _tests(values[pair[0]], values[pair[1]], ratio)
            tests["corrected_p"] = corrected[pair].p_value if pair in corrected else None
            yield _row(results, name.split()[0], (sweep, sweep), pair, tests)


def _between_settings(
    results: Results, pair: tuple[Sweep, Sweep], values: tuple[pd.DataFrame, pd.DataFrame]
) -> Iterator[dict[str, Any]]:
    """At the plain curve's peak, and wherever the paper tests. Any width might have been the peak."""
    (sweep, plain), ratio = pair, results.test_train_ratio(pair[0].dataset)
    shared = values[0].columns.intersection(values[1].columns)
    tested = {width: _tests(values[0][width], values[1][width], ratio) for width in shared}
    adjusted = holm([tests.get("paired_p", 1.0) for tests in tested.values()])
    printed = [t["width"] for t in published_tests(results, sweep.settings) if "width" not in t["against"]]
    chosen = {plain.verdict.peak or plain.places["widest"], *printed}
    for (width, tests), p in zip(tested.items(), adjusted, strict=True):
        if width in chosen:
            tests["corrected_p"] = p if tests["seeds"] >= LEAST_SEEDS else None
            yield _row(results, "setting", pair, (width, width), tests)


def _tests(first: pd.Series, second: pd.Series, test_train_ratio: float | None) -> dict[str, Any]:
    """Over the seeds that both have. Fewer than two are only counted."""
    a, b = pd.concat([first, second], axis=1).dropna().to_numpy().T
    if len(a) < 2:
        return {"seeds": len(a)}
    unpaired = welch(a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b))
    paired = mean_interval(a - b, test_train_ratio)
    return {
        "seeds": len(a),
        "difference": paired.mean,
        "welch_t": unpaired.t,
        "welch_p": unpaired.p_value,
        "paired_t": paired.t,
        "paired_p": paired.p_value,
    }


def _row(
    results: Results, name: str, pair: tuple[Sweep, Sweep], widths: tuple[int, int], tests: dict[str, Any]
) -> dict[str, Any]:
    first, second = (sweep.settings | {"width": width} for sweep, width in zip(pair, widths, strict=True))
    failed = sum(sweep.failed_at(width) for sweep, width in zip(pair, widths, strict=True))
    described = {"first": first, "second": second, "comparison": name}
    return described | tests | {"failed": failed} | published_t(results, first, second)


def _holm_among(p_values: pd.Series, family: int) -> pd.Series:
    """A curve without this comparison was still a chance to find one, so it counts toward the family."""
    known = p_values.astype(float).dropna()
    padded = np.append(known, np.ones(max(family - len(known), 0)))
    return pd.Series(holm(padded)[: len(known)], index=known.index).reindex(p_values.index)
