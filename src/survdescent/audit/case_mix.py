"""Who is in a cohort, as text that can be shared and saved with a model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from survdescent.audit.small_counts import LEAST_SHOWN, count, hidden, is_rare_level, with_shareable_levels
from survdescent.core.outcomes import Array, Outcomes
from survdescent.core.product_limit import kaplan_meier
from survdescent.data.cohort import Cohort, Column
from survdescent.report.writing import number

# A characteristic, which of its values or summaries this is, and what the cohort has there.
Line = tuple[str, str, str]

MISSING = "missing"
_QUARTILES = "median (quartiles)"


def case_mix(cohort: Cohort) -> list[Line]:
    features = with_shareable_levels(cohort.features)
    lines = list(_follow_up(cohort.outcomes))
    for column, values in zip(features.columns, features.values.T, strict=True):
        lines += [(column.name, value, text) for value, text in _feature(column, values)]
    return lines


def case_mix_table(mixes: Mapping[str, list[Line]]) -> pd.DataFrame:
    """A column for each cohort, by its heading."""
    cells: dict[str, dict[str, dict[str, str]]] = {}
    for heading, lines in mixes.items():
        for name, value, text in lines:
            cells.setdefault(name, {}).setdefault(value, {})[heading] = text
    rows = [
        ["" if place else name, value, *(values[value].get(heading, "") for heading in mixes)]
        for name, values in cells.items()
        for place, value in enumerate(sorted(values, key=lambda value: value == MISSING))
    ]
    return pd.DataFrame(rows, columns=["characteristic", "value", *mixes])


def status_sizes(outcomes: Outcomes) -> dict[str, int]:
    competing = {} if outcomes.competing is None else {"competing event": outcomes.competing_events}
    return {"event": outcomes.events, **competing, "censored": int((~outcomes.ended).sum())}


def status_counts(outcomes: Outcomes) -> dict[str, str]:
    """`status_sizes` as they may be shown."""
    sizes = status_sizes(outcomes)
    return dict(zip(sizes, hidden(list(sizes.values())), strict=True))


def median_follow_up(outcomes: Outcomes) -> float | None:
    """By the reverse Kaplan-Meier method, counted from entry. None where most end in an event before it."""
    observed = outcomes.time if outcomes.entry is None else outcomes.time - outcomes.entry
    if (~outcomes.ended).sum() < LEAST_SHOWN:
        return None
    reverse = kaplan_meier(
        replace(outcomes, time=observed, event=~outcomes.ended, entry=None, competing=None)
    )
    halved = reverse.steps[reverse.survival(reverse.steps)[0] <= 0.5 + 1e-12]
    return float(halved[0]) if halved.size else None


def _follow_up(outcomes: Outcomes) -> Iterator[Line]:
    yield "Rows", "all", count(len(outcomes))
    yield from (("Rows", status, text) for status, text in _with_shares(status_sizes(outcomes)))
    median = median_follow_up(outcomes)
    yield "Follow-up", "median (reverse Kaplan-Meier)", "not reached" if median is None else number(median)
    if outcomes.entry is not None:
        yield "Follow-up", f"entry, {_QUARTILES}", _quartiles(outcomes.entry)


def _feature(column: Column, values: Array) -> Iterator[tuple[str, str]]:
    present = values[~np.isnan(values)]
    distinct, sizes = np.unique(present, return_counts=True)
    missing = {MISSING: len(values) - len(present)} if len(present) < len(values) else {}
    if column.levels is None and len(distinct) > 2:
        yield _QUARTILES, _quartiles(present)
        yield from _with_shares(missing, len(values))
        return
    labels = column.levels or [f"{value:g}" for value in distinct]
    cells: dict[str, int] = {}
    for label, size in zip(labels, sizes.tolist(), strict=True):
        cell = "rarer values" if is_rare_level(label) or size < LEAST_SHOWN else label
        cells[cell] = cells.get(cell, 0) + size
    # A level may itself be called "missing".
    cells = {f'"{label}"' if label == MISSING else label: size for label, size in cells.items()}
    yield from _with_shares(cells | missing)


def _with_shares(sizes: Mapping[str, int], total: int = 0) -> Iterator[tuple[str, str]]:
    """A count that is hidden gets no share, which would give it away. Nor is the rest of a total small."""
    total = total or sum(sizes.values())
    texts = hidden([*sizes.values(), total - sum(sizes.values())])
    for (label, size), text in zip(sizes.items(), texts, strict=False):
        yield label, f"{text} ({size / total:.0%})" if text == f"{size:,}" else text


def _quartiles(values: Array) -> str:
    if len(values) < 2 * LEAST_SHOWN:
        return "too few values to show"
    low, median, high = map(number, np.quantile(values, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"
