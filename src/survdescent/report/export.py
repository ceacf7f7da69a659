"""A study's predictions for each row of its cohorts, and its kept networks as saved models."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from survdescent.analysis.stored_fits import StoredFit, StoredStudy
from survdescent.core.errors import InputError
from survdescent.core.files import whole_file
from survdescent.core.outcomes import SPLITS, Array, Outcomes
from survdescent.core.time_grid import checked_times, rounded
from survdescent.estimators.base import time_columns
from survdescent.estimators.neural import NeuralSurvival
from survdescent.report.writing import write_csv
from survdescent.training.members import Member

PREDICTIONS, MODEL_LIST = "predictions.parquet", "models.csv"


class Export:
    """Without `times`, curves are read at the quartiles of each cohort's event times."""

    def __init__(self, study: StoredStudy, out: Path, times: list[float]) -> None:
        self.study, self.out = study, out
        self.cells = study.results.cells[["cell", *study.results.keys]]
        cohorts = [rows.sample.outcomes for rows in study.first_rows()]
        self.times = _times_to_read(times, cohorts)
        self.has_entry = any(outcomes.entry is not None for outcomes in cohorts)
        self.has_competing = any(outcomes.competing is not None for outcomes in cohorts)
        self.rows_written = 0
        self.models: list[dict[str, Any]] = []

    def write(self) -> None:
        """One fit at a time, so that memory does not grow with the study."""
        tables = self._tables()
        first = next(tables, None)
        if first is None:
            raise InputError(f"The study has no prediction. {' '.join(sorted(self.study.left_out))}")
        with whole_file(self.out / PREDICTIONS) as file, parquet.ParquetWriter(file, first.schema) as writer:
            for table in chain([first], tables):
                writer.write_table(table)
                self.rows_written += len(table)
        if self.models:
            write_csv(self.out / MODEL_LIST, self.cells.merge(pd.DataFrame(self.models), on="cell"))

    def _tables(self) -> Iterator[pa.Table]:
        settings = pa.Table.from_pandas(self.cells, preserve_index=False)
        places = {cell: place for place, cell in enumerate(self.cells["cell"])}
        for fit in self.study.fits():
            self._save_network(fit)
            rows = len(fit.rows.sample.x)
            repeated = settings.take(np.full(rows, places[fit.cell]))
            columns = dict(zip(repeated.column_names, repeated.columns, strict=True))
            columns |= {name: np.full(rows, value) for name, value in fit.labels.items()}
            yield pa.table(columns | self._subjects(fit) | self._predictions(fit))

    def _subjects(self, fit: StoredFit) -> dict[str, Any]:
        sample, outcomes = fit.rows.sample, fit.rows.sample.outcomes
        columns = {"split": np.repeat(SPLITS, sample.sizes), "row": fit.rows.cohort.source_rows}
        columns |= {"time": outcomes.time, "event": outcomes.event.astype(int)}
        if self.has_entry:
            columns["entry"] = np.zeros(len(outcomes)) if outcomes.entry is None else outcomes.entry
        if self.has_competing:
            columns["competing"] = (outcomes.ended & ~outcomes.event).astype(int)
        return columns

    def _predictions(self, fit: StoredFit) -> dict[str, Array]:
        """No curve is read past its own cohort's follow-up."""
        follow_up = fit.rows.sample.outcomes.time.max()
        columns = {"risk": np.concatenate([curves.risk() for curves in fit.curves], dtype=float)}
        for quantity in ("survival", "incidence") if self.has_competing else ("survival",):
            values = np.vstack(
                [getattr(curves, quantity)(self.times.clip(max=follow_up)) for curves in fit.curves]
            )
            values[:, self.times > follow_up] = np.nan
            if quantity == "survival" and fit.is_repaired and fit.rows.sample.outcomes.competing is not None:
                values[:] = np.nan  # A repair keeps the event of interest alone.
            columns |= dict(zip(time_columns(quantity, self.times), values.T, strict=True))
        return columns

    def _save_network(self, fit: StoredFit) -> None:
        if fit.recipe is None or fit.weights is None:
            return
        rows, member = fit.rows, Member(fit.recipe, fit.rows.sample, fit.member)
        train, networks = rows.cohort.take(rows.sample.rows("train")), [(member.architecture, fit.weights)]
        model = NeuralSurvival.from_study(fit.recipe, train, rows.encoder, member.model, networks)
        if model.unsavable:
            self.study.left_out.add(f"{fit.recipe.model} is not saved: {model.unsavable}.")
            return
        if rows.cohort.record.reading:
            model.about["outcome"] = rows.cohort.record.reading
        folder = f"models/{fit.cell}/seed-{rows.sample.seed}-member-{fit.member}-{fit.variant}"
        model.save(self.out / folder)
        self.models.append({"cell": fit.cell, **fit.labels, "folder": folder})


def _times_to_read(asked: list[float], cohorts: list[Outcomes]) -> Array:
    if asked:
        return np.unique(checked_times(asked, max(outcomes.time.max() for outcomes in cohorts)))
    quartiles = [np.quantile(outcomes.time[outcomes.event], [0.25, 0.5, 0.75]) for outcomes in cohorts]
    return np.unique(rounded(np.concatenate(quartiles), 2))
