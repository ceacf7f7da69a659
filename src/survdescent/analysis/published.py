"""The double-descent paper's numbers, which the plan copies into a study's provenance."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from survdescent.analysis.paired import welch
from survdescent.analysis.results import Results

_NUMBERS = ["width", "depth", "mean", "sd"]


def published_values(results: Results, settings: Mapping[str, Any]) -> pd.DataFrame:
    """Those with these settings, a row a value. What the paper does not give is missing."""
    values = [entry for entry in results.provenance["published"]["values"] if _agrees(entry, settings)]
    frame = pd.DataFrame(values, columns=["metric", "place", "approximate", *_NUMBERS])
    return frame.astype(dict.fromkeys(_NUMBERS, float))


def published_tests(results: Results, curve: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The paper's tests of a network of this curve, each with its `width`, `against` and `t`."""
    return [test for test in results.provenance["published"]["tests"] if _agrees(test, curve)]


def published_t(results: Results, first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, float]:
    """Welch's t for the C of two networks: as printed, and from the paper's means and SDs, where given."""
    printed = [t["t"] for t in published_tests(results, first) if _agrees(t | t["against"], second)]
    found = {"published_t": printed[0]} if printed else {}
    pair = [
        published_values(results, {**one, "metric": "harrell_c"}).dropna(subset="sd")
        for one in (first, second)
    ]
    if all(map(len, pair)):
        a, b = (values.iloc[0] for values in pair)
        seeds = results.provenance["published"]["seeds"]
        found["t_of_published_values"] = welch(a["mean"], a["sd"], seeds, b["mean"], b["sd"], seeds).t
    return found


def _agrees(entry: Mapping[str, Any], settings: Mapping[str, Any]) -> bool:
    """Settings that the paper does not state cannot disagree with it."""
    return all(entry[key] == value for key, value in settings.items() if key in entry and pd.notna(value))
