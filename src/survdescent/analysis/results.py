"""A finished study on disk, as figures and tables read it."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from survdescent.core.errors import InputError

RESULTS_FORMAT = 1
IDENTITY = ["cell", "seed", "member"]


class Results:
    """`data/` holds long tables by cell, seed and member; `cells` says what each cell is."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.provenance: dict[str, Any] = json.loads((folder / "provenance.json").read_bytes())
        if self.provenance["format"] > RESULTS_FORMAT:
            raise InputError(
                f"{folder} has format {self.provenance['format']}: upgrade survdescent to read it."
            )
        self.settings: dict[str, Any] = self.provenance["settings"]
        self.keys: list[str] = self.provenance["keys"]  # the columns that tell cells apart
        self.pooled: list[str] = [key for key in self.keys if key in self.settings["median_over"]]
        self.curve_keys = [key for key in self.keys if key not in ("width", *self.pooled)]
        self._tables: dict[str, pd.DataFrame] = {}

    @cached_property
    def members(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "data/members.parquet")

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row a cell, in the study's order. Baselines have no width."""
        members = self.members.assign(failed=self.members["failed_epoch"].notna())
        # Folders from before there were competing events do not count them.
        members["train_all_events"] = members["train_events"] + members.get("train_competing", 0)
        typical = ["parameters", "threshold_bound", "inputs", "train_rows", "test_rows"]
        typical += ["train_events", "train_all_events"]
        cells = members.groupby("cell", sort=False).agg(
            **{key: (key, "first") for key in self.keys},
            **{key: (key, "median") for key in typical},
            members=("seed", "size"),
            failed=("failed", "sum"),
            constant=("constant", "sum"),
            arithmetic=("arithmetic", joined),
        )
        counts = [*typical, "constant"]
        cells[counts] = cells[counts].astype(float).round().astype("Int64")
        return cells.reset_index()

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """The `dataset`, `model` and `note` of each baseline that has no score, because it suits no seed."""
        noted = baselines(self.members[self.members["note"].fillna("") != ""])
        scored = self.table("metrics").dropna(subset="value")["cell"]
        return noted.loc[~noted["cell"].isin(scored), ["dataset", "model", "note"]].drop_duplicates()

    @property
    def epoch_variants(self) -> list[str]:
        """The variants that pick an epoch and repair nothing."""
        early = ["early_stopped"] if "early_stopped" in self.settings["variants"] else []
        return ["final", *early, *self._plateaus]

    @property
    def stopping_variants(self) -> list[str]:
        """Each plateau, then the last epoch, unless training stops at one of those plateaus."""
        stops_at_one = self.settings["stop"] in self._plateaus.values()
        return list(self._plateaus) if stops_at_one else [*self._plateaus, "final"]

    @property
    def _plateaus(self) -> dict[str, Any]:
        grids = [self.settings, *self.settings["grids"]]
        return {f"plateau_{name}": rule for grid in grids for name, rule in grid.get("plateaus", {}).items()}

    def table(self, name: str, **wanted: Any) -> pd.DataFrame:
        """Rows of a long table with their cells' settings. A wanted value may be a list."""
        if name not in self._tables:
            self._tables[name] = pd.read_parquet(self.folder / f"data/{name}.parquet")
        rows = self._tables[name]
        for column, values in wanted.items():
            rows = rows[rows[column].isin(values if isinstance(values, list) else [values])]
        return self.cells[["cell", *self.keys]].merge(rows, on="cell")

    def metric(
        self, metric: str | list[str], variant: str | list[str] = "final", split: str | list[str] = "test"
    ) -> pd.DataFrame:
        return self.table("metrics", metric=metric, variant=variant, split=split)

    def test_train_ratio(self, dataset: str) -> float | None:
        """For the corrected tests on repeated splits of one cohort; None where each seed has new rows."""
        if self.provenance["datasets"][dataset]["simulated"]:
            return None
        cell = self.cells[self.cells["dataset"] == dataset].iloc[0]
        return float(cell["test_rows"] / cell["train_rows"])


def joined(values: pd.Series) -> str:
    return " + ".join(sorted(set(values.dropna()) - {""}))


def networks(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["width"].notna()]


def baselines(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["width"].isna()]
