"""A study's per-seed values in one small table, which is all that the claims need of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import pandas as pd

from survdescent.analysis.results import Results, joined
from survdescent.analysis.shapes import SeedCurves
from survdescent.analysis.summary import BY_MEASURE, by_seed, dead_networks, groups, matching
from survdescent.core.errors import Undefined

_TEST_METRICS = ["harrell_c", "ibs", "loss"]
# The columns that hold a list of numbers, which must not be read as one number.
LISTED_COLUMNS = ("dead_seeds", "values")


class NotRun(Undefined):
    """No study that was run holds what a claim needs."""


def evidence_of(results: Results) -> pd.DataFrame:
    """A row for each curve, width and measure. `values` lists seeds 0, 1, ... with nan for a missing one."""
    checks = results.table("epochs", metric="bounds_hold").assign(variant="final")
    parts = [
        results.table("metrics", split="test", metric=_TEST_METRICS),
        results.metric("excess_share", results.epoch_variants, "train"),
        checks,
    ]
    measures = pd.concat([part.dropna(axis=1, how="all") for part in parts]).reindex(columns=parts[0].columns)
    rows = []
    for settings, point in groups(by_seed(results, measures), [*results.curve_keys, "width"]):
        facts = _facts(results, settings)
        for measure, values in groups(point, BY_MEASURE):
            in_order = values.set_index("seed")["value"].reindex(range(values["seed"].max() + 1))
            rows.append(settings | measure | facts | {"values": " ".join(f"{v:.5g}" for v in in_order)})
    return pd.DataFrame(rows)


def _facts(results: Results, settings: Mapping[str, Any]) -> dict[str, Any]:
    cells = matching(results.cells, settings)
    dead_seeds = sorted(set(matching(dead_networks(results), settings)["seed"]))
    return {
        "epochs": results.members.loc[results.members["cell"].isin(cells["cell"]), "epochs"].max(),
        "pooled_settings": len(cells),
        "pooled_over": _grid_text({key: cells[key].dropna() for key in results.pooled}),
        "failed": cells["failed"].sum(),
        "arithmetic": joined(cells["arithmetic"]),
        "test_train_ratio": results.test_train_ratio(settings["dataset"]),
        "dead_seeds": " ".join(map(str, dead_seeds)),
    }


def _grid_text(pooled: Mapping[str, Any]) -> str:
    """Such as "batch_size 128 256; learning_rate 0.001 0.002"."""
    return "; ".join(
        " ".join([key, *(f"{value:g}" for value in sorted(set(values)))])
        for key, values in sorted(pooled.items())
        if len(values)
    )


@dataclass(frozen=True)
class Found(SeedCurves):
    """One study's values for a cell or a curve. `covers` is whether they are all that was asked for."""

    protocol: str
    covers: bool

    @property
    def by_seed(self) -> pd.Series:
        """`[seeds]`, for a single cell."""
        return self.values.iloc[:, -1]


class Evidence:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self._tables = tables

    def find(
        self,
        studies: Sequence[str],
        settings: Mapping[str, Any],
        widths: Sequence[int] = (),
        pooled: Mapping[str, Sequence[float]] | None = None,
    ) -> Found:
        """The cell with these settings, or their curve at `widths`, as a median over the grid `pooled`.

        It comes from a study that covers all this if there is one, and else from the one with most values.
        A setting that a baseline lacks matches.
        """
        found = []
        for study in (name for name in studies if name in self._tables):
            rows = self._tables[study]
            for key in settings.keys() & set(rows):
                rows = rows[rows[key].isna() | (rows[key] == settings[key])]
            if widths:
                rows = rows[rows["width"].isin(widths)]
            if len(rows):
                covers = set(widths) <= set(rows["width"]) and _pools_exactly(rows, pooled or {})
                found.append(_found(study, rows.sort_values("width"), covers))
        if not found:
            raise NotRun
        return max(found, key=lambda one: (one.covers, one.values.shape[1], one.values.count().sum()))


def _pools_exactly(rows: pd.DataFrame, pooled: Mapping[str, Sequence[float]]) -> bool:
    same_lists = rows["pooled_over"].fillna("") == _grid_text(pooled)
    whole_product = rows["pooled_settings"] == prod(map(len, pooled.values()))
    return bool((same_lists & whole_product)[rows["width"].notna()].all())


def _found(study: str, rows: pd.DataFrame, covers: bool) -> Found:
    if not rows["width"].is_unique:
        raise ValueError(f"A claim matches more than one curve of {study}:\n{rows}")
    by_width = [dict(enumerate(map(float, text.split()))) for text in rows["values"]]
    values = pd.DataFrame(by_width, index=rows["width"].astype("Int64")).T
    dead_seeds = [int(seed) for text in rows["dead_seeds"].dropna() for seed in text.split()]
    first, counts = rows.iloc[0], values.count()
    protocol = [study, f"{'–'.join(map(str, sorted({counts.min(), counts.max()})))} seeds"]
    if len(rows) > 1:
        protocol.append(f"widths {values.columns[0]}–{values.columns[-1]}")
    if first["pooled_settings"] > 1:
        protocol.append(f"{first['pooled_settings']} settings")
    if any("bfloat16" in str(used) for used in rows.get("arithmetic", ())):
        protocol.append("bfloat16")
    if rows["failed"].any():
        protocol.append(f"{rows['failed'].sum()} diverged")
    if dead_seeds:
        protocol.append(f"{len(set(dead_seeds))} with a dead network")
    ratio = None if pd.isna(first["test_train_ratio"]) else float(first["test_train_ratio"])
    return Found(values, ratio, dead_seeds, ", ".join(protocol), covers)
