"""Names as a reader sees them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from survdescent.analysis.results import Results, networks
from survdescent.core.plugins import model_label
from survdescent.core.registry import BASELINES, METRICS, MODELS, VARIANTS

_LABELS = {name: entry.label for name, entry in (MODELS | BASELINES | VARIANTS | METRICS).items()}


def label(name: str) -> str:
    """Of a model, baseline, variant or metric. A user's loss goes by the name of its class."""
    if ":" in name:
        return model_label(name)
    if name.startswith("plateau_"):
        return f"{name.removeprefix('plateau_').replace('_', ' ').capitalize()} stopping rule"
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def setting_words(key: str, value: Any) -> str:
    """Such as "learning rate 0.001"."""
    return f"{key.replace('_', ' ')} {f'{value:g}' if isinstance(value, float) else value}"


def dataset_label(results: Results, dataset: str) -> str:
    return str(results.provenance["datasets"][dataset]["label"] or dataset)


def settings_label(results: Results, settings: Mapping[str, Any]) -> str:
    """Such as "Scenario A, DeepSurv, depth 4"."""
    words = []
    for key, value in settings.items():
        if key == "dataset":
            words.append(dataset_label(results, value))
        elif key == "model":
            namesakes = [name for name in results.cells["model"].unique() if label(name) == label(value)]
            words.append(value if len(namesakes) > 1 else label(value))
        elif key in ("variant", "metric"):
            words.append(label(value))
        elif pd.notna(value):
            words.append(setting_words(key, value))
    text = ", ".join(words)
    # A setting's name may come first. A user's own name stays as it was written.
    return text if next(iter(settings), "") in ("dataset", "model") else text[:1].upper() + text[1:]


def curve_label(results: Results, curve: Mapping[str, Any]) -> str:
    """The dataset, the model, and whatever else tells this curve from the study's others."""
    named = ["dataset", "model", *varying(networks(results.cells), results.curve_keys)]
    return settings_label(results, {key: curve[key] for key in named if key in curve})


def with_curve_labels(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """One leading column, `curve`, in place of those that hold a curve's settings."""
    rest = table.drop(columns=results.curve_keys, errors="ignore")
    rest.insert(0, "curve", [curve_label(results, row) for row in table.to_dict("records")])
    return rest


def with_left_out(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """With a column `left_out`, if any baseline was, that gives the reason in that baseline's row."""
    if results.left_out.empty:
        return table
    reasons = results.left_out.drop_duplicates(["dataset", "model"]).rename(columns={"note": "left_out"})
    return table.merge(reasons, on=["dataset", "model"], how="left")


def varying(rows: pd.DataFrame, keys: list[str]) -> list[str]:
    return [key for key in keys if rows[key].nunique() > 1]
