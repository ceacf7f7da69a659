"""Gathering evaluated cells into a study's tables."""

from collections.abc import Iterable

import pandas as pd

from survdescent.analysis.results import IDENTITY
from survdescent.core.recipe import Recipe
from survdescent.core.registry import MODELS

ALWAYS_KEYS = ["dataset", "model", "depth", "width", "batch_size", "learning_rate", "weight_decay"]
METRICS_COLUMNS = ["dataset", "model", "depth", "width", "parameters", "batch_size", "learning_rate"]
METRICS_COLUMNS += ["weight_decay", "seed", "variant", "split", "metric", "value"]
_OTHER_SETTINGS = [
    *(name for name in Recipe.__dataclass_fields__ if name not in (*ALWAYS_KEYS, "options")),
    *dict.fromkeys(option for model in MODELS.values() for option in model.options),
]
_WHOLE_NUMBERS = {"depth", "width", "batch_size", "epochs", "ensemble", "kept_epochs", "embedding_size"}
_WHOLE_NUMBERS |= {"intervals", "parameters", "failed_epoch", "epoch"}
_COLUMNS = {
    "members": [
        *ALWAYS_KEYS,
        "parameters",
        "threshold_bound",
        "failed_epoch",
        "constant",
        "arithmetic",
        "note",
    ],
    "metrics": ["variant", "split", "metric", "value", "reason"],
    "epochs": ["epoch", "split", "metric", "value", "reason"],
    "times": ["variant", "metric", "time", "position", "value", "reason"],
    "calibration": ["variant", "time", "group", "rows", "predicted", "observed", "reason"],
    "scores": ["variant", "value", "reason"],
    "examples": ["variant", "percentile", "time", "value", "reason"],
}


def collect(scores: Iterable[pd.DataFrame], cells: list[str]) -> dict[str, pd.DataFrame]:
    """Each long table, in the order of `cells`. All exist, with their usual columns, even if empty."""
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in _COLUMNS}
    for frame in scores:
        for name, rows in frame.groupby("table"):
            parts[name].append(rows.drop(columns="table").dropna(axis=1, how="all"))
    place = {cell: index for index, cell in enumerate(cells)}
    tables = {}
    for name, frames in parts.items():
        table = pd.concat(frames or [pd.DataFrame()], ignore_index=True)
        table = table.reindex(columns=list(dict.fromkeys([*IDENTITY, *_COLUMNS[name], *table])))
        table = table.sort_values("cell", key=lambda cell: cell.map(place), kind="stable", ignore_index=True)
        kinds = dict.fromkeys(_WHOLE_NUMBERS & set(table), "Int64") | {"cell": object}
        tables[name] = table.astype(
            kinds | dict.fromkeys({"reason", "note", "arithmetic"} & set(table), object)
        )
    return tables


def key_columns(members: pd.DataFrame) -> list[str]:
    """The usual settings, and any other that takes two values in this study."""
    return ALWAYS_KEYS + [name for name in _OTHER_SETTINGS if name in members and members[name].nunique() > 1]


def flat_metrics(members: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """metrics.csv: one value a row, with no two rows sharing a key."""
    varying = [key for key in key_columns(members) if key not in ALWAYS_KEYS]
    if members["member"].any():
        varying.append("member")
    columns = [*METRICS_COLUMNS, *varying, "arithmetic", "reason"]
    facts = members[[column for column in members if column in (*IDENTITY, *columns)]]
    return metrics.merge(facts, on=IDENTITY, how="left")[columns]
