"""A study's curves over widths, and the widths that stand for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from survdescent.analysis.results import Results, baselines, networks
from survdescent.analysis.shapes import judge_curves
from survdescent.analysis.summary import groups, matching
from survdescent.analysis.verdict import CurveVerdict
from survdescent.core.errors import Undefined


@dataclass(frozen=True, eq=False)
class Sweep:
    """The networks that differ only by width and pooled settings. `verdict` is on C at the last epoch."""

    settings: dict[str, Any]
    cells: pd.DataFrame
    verdict: CurveVerdict

    @property
    def dataset(self) -> str:
        return str(self.settings["dataset"])

    @property
    def failed(self) -> int:
        return int(self.cells["failed"].sum())

    @property
    def places(self) -> dict[str, int]:
        """The `narrowest` and `widest` widths, and between them the `peak` if C ever falls with width."""
        widths = self.cells["width"]
        places = {"narrowest": widths.min(), "peak": self.verdict.peak, "widest": widths.max()}
        return {place: int(width) for place, width in places.items() if width is not None}

    @property
    def landmarks(self) -> dict[int, str]:
        """Each of those widths once, with what it is."""
        return {
            width: " and ".join(place for place, other in self.places.items() if other == width)
            for width in self.places.values()
        }

    def failed_at(self, width: int) -> int:
        return int(self.own(self.cells, width=width)["failed"].sum())

    def own(self, rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
        return matching(rows, self.settings | wanted).sort_values("width", kind="stable")

    def baselines(self, rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
        return matching(baselines(rows), {"dataset": self.dataset, **wanted})


def sweeps(results: Results) -> list[Sweep]:
    """Every curve, in the study's order, even one whose networks all diverged."""
    verdicts = {
        _identity(results, curve): verdict for curve, verdict in judge_curves(results, "harrell_c", "final")
    }
    return [
        Sweep(settings, cells, verdicts.get(_identity(results, settings), CurveVerdict(0, ())))
        for settings, cells in groups(networks(results.cells), results.curve_keys)
    ]


def plain_sweeps(curves: Iterable[Sweep]) -> dict[Sweep, Sweep]:
    """Each curve's plain one: the first with its dataset, model and depth. Plain curves have no entry."""
    first: dict[tuple[Any, ...], Sweep] = {}
    plain = {
        sweep: first.setdefault(tuple(sweep.settings[key] for key in ("dataset", "model", "depth")), sweep)
        for sweep in curves
    }
    return {sweep: other for sweep, other in plain.items() if other is not sweep}


def sweeps_with_values(results: Results, rows: pd.DataFrame, what: str, column: str = "mean") -> list[Sweep]:
    """Those that have a value in `rows`, of which there must be one."""
    require_values(results, rows, what, column)
    present = rows.dropna(subset=column)
    return [sweep for sweep in sweeps(results) if len(sweep.own(present))]


def require_values(results: Results, rows: pd.DataFrame, what: str, column: str = "mean") -> None:
    """`what` names the values, for the reason that is given if no network has one."""
    if networks(rows)[column].isna().all():
        cells = networks(results.cells)
        diverged = cells["failed"].sum() == cells["members"].sum()
        raise Undefined("Every network diverged." if diverged else f"No network in this study has {what}.")


def _identity(results: Results, curve: dict[str, Any]) -> tuple[Any, ...]:
    return tuple(None if pd.isna(curve[key]) else curve[key] for key in results.curve_keys)
