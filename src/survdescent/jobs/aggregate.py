"""Gather a study's scores into metrics.csv, its per-width summaries and its provenance."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from survdescent.analysis.collection import collect, flat_metrics, key_columns
from survdescent.analysis.results import RESULTS_FORMAT, Results
from survdescent.analysis.summary import summarise
from survdescent.core.files import write_text
from survdescent.jobs.provenance import made_with
from survdescent.report.writing import write_csv, write_parquet


def run(output: Path, scores: list[str], provenance: dict[str, Any]) -> None:
    folder = output.parent
    tables = collect(
        (pd.read_parquet(path, page_checksum_verification=True) for path in scores), provenance["cells"]
    )
    members = tables["members"]
    flat_table = flat_metrics(members, tables["metrics"])
    for name in list(tables):  # Release each table, since `Results` reads it again.
        write_parquet(folder / f"data/{name}.parquet", tables.pop(name))
    provenance |= {"format": RESULTS_FORMAT, "keys": key_columns(members), "scores": scores}
    write_text(folder / "provenance.json", json.dumps(provenance | made_with(members), indent=1))

    results = Results(folder)
    metrics = results.table("metrics")
    write_csv(folder / "tables/summary.csv", summarise(results, metrics))
    write_csv(
        folder / "tables/by_epoch.csv",
        summarise(results, results.table("epochs"), ["split", "metric", "epoch"]),
    )
    write_csv(folder / "tables/missing.csv", _missing(metrics))
    write_csv(output, flat_table, float_format=None)


def _missing(metrics: pd.DataFrame) -> pd.DataFrame:
    keys = ["dataset", "model", "width", "reason"]
    missing = metrics[metrics["value"].isna()].groupby(keys, dropna=False, sort=False)
    return missing.agg(
        seeds=("seed", "nunique"),
        variants=("variant", lambda names: ", ".join(names.unique())),
        metrics=("metric", lambda names: ", ".join(names.unique())),
    ).reset_index()
