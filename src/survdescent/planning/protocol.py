"""A study beside its paper: how it falls short of the full protocol, and the numbers published for it."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from survdescent.config.datasets import Dataset
from survdescent.config.settings import BUNDLE, Settings, load_settings
from survdescent.config.studies import Grid, PlateauRule, Study
from survdescent.core.registry import CORE_METRICS


def published(study: Study, datasets: Mapping[str, Dataset]) -> dict[str, Any]:
    """The paper's `seeds`, `values` and `tests` for this study's datasets, unless a user has changed them."""
    paper, shipped = read_published("double_descent"), shipped_settings().datasets
    names = {
        name
        for name in study.dataset_names()
        if name in shipped and _content(datasets[name]) == _content(shipped[name])
    }
    entries = [*paper["baselines"], *(paper["network"] | entry for entry in paper["networks"])]
    values = [
        {key: value for key, value in entry.items() if key not in CORE_METRICS}
        | {"metric": metric, **dict(zip(("mean", "sd"), entry[metric], strict=False))}
        for entry in entries
        for metric in CORE_METRICS
        if metric in entry and entry["dataset"] in names
    ]
    tests = [paper["network"] | test for test in paper["tests"] if test["dataset"] in names]
    return {"seeds": paper["seeds"], "values": values, "tests": tests}


@cache
def read_published(name: str) -> Any:
    return yaml.load((BUNDLE / f"resources/published/{name}.yaml").read_bytes(), yaml.CSafeLoader)


@cache
def shipped_settings() -> Settings:
    return load_settings({})


def _content(dataset: Dataset) -> dict[str, Any]:
    return dataset.model_dump(exclude={"label", "credit", "url"})


def departures(study: Study, full: Study) -> list[dict[str, str]]:
    """A row for each grid setting that differs: `setting`, `here` and `full_protocol`."""
    rows = []
    for key in Grid.model_fields:
        here, there = (_values(one, key) for one in (study, full))
        if here != there and key not in ("kept_epochs", "keep_weights", "precision"):
            rows.append({"setting": key, "here": ", ".join(here), "full_protocol": ", ".join(there)})
    return rows


def _values(study: Study, key: str) -> list[str]:
    settings = [getattr(grid, key) for grid in study.resolved_grids()]
    values = [value for one in settings for value in (one if isinstance(one, list) else [one])]
    numeric = all(isinstance(value, int | float) for value in values)
    return list(dict.fromkeys(map(_in_words, sorted(values, key=None if numeric else str))))


def _in_words(value: Any) -> str:
    if isinstance(value, PlateauRule):
        return f"{value.monitor} loss falls by under {value.min_delta:g} in {value.patience} epochs"
    if isinstance(value, dict) and value:
        return "; ".join(f"{name}: {_in_words(rule)}" for name, rule in value.items())
    return "none" if value in (None, {}) else str(value)
