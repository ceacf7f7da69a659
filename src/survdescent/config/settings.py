"""All settings: the user's over the shipped ones, checked before the first job."""

import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import yaml
from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from survdescent.config.audit import Audit
from survdescent.config.bundle import BUNDLE
from survdescent.config.datasets import Dataset
from survdescent.config.fields import Name, Positive, Section, one_of
from survdescent.config.studies import Grid, PlateauRule, Study
from survdescent.config.yaml_file import check_loaded_size
from survdescent.core.errors import InputError, nearest_hint

_INPUT_REPR = reprlib.Repr(maxlevel=2, maxstring=200, maxother=200)


class Settings(Section):
    run: list[str] = []
    device: Literal["cpu", "cuda"] = "cpu"
    cuda_build: Annotated[str, Field(pattern=r"^[a-z0-9.]*$")] = ""
    slurm_gres: str = ""
    downloads: str = "downloads"
    checkpoint_seconds: Positive = 60.0
    datasets: dict[Name, Dataset] = {}
    studies: dict[Name, Study] = {}


def load_settings(user: Mapping[str, Any]) -> Settings:
    """A user's study replaces a shipped one of its name; a user's dataset may build on another."""
    check_loaded_size("The config", user)
    default = _read(BUNDLE / "config/config.yaml")
    shipped = [*map(_read, sorted(BUNDLE.glob("config/studies/*.yaml"))), default]
    values = default | dict(user)
    studies, datasets = (_mapping(user, key) for key in ("studies", "datasets"))
    if studies and "run" not in user:
        values["run"] = list(studies)
    if isinstance(values["run"], str):  # --config run=a,b
        values["run"] = values["run"].split(",")
    values["studies"] = {k: v for file in shipped for k, v in file.get("studies", {}).items()} | studies
    values["datasets"] = {}
    for entries in (
        _read(BUNDLE / "resources/datasets.yaml"),
        *(f.get("datasets", {}) for f in shipped),
        datasets,
    ):
        for name, entry in entries.items():
            values["datasets"][name] = _with_base(name, entry, values["datasets"])
    try:
        settings = Settings.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(map(_explain, error.errors()))) from None
    _check_names(settings)
    return settings


def _read(path: Path) -> dict[str, Any]:
    return dict(yaml.load(path.read_bytes(), yaml.CSafeLoader))


def _mapping(user: Mapping[str, Any], key: str) -> dict[str, Any]:
    entries = user.get(key) or {}
    if not isinstance(entries, Mapping):
        raise InputError(f"{key} = {entries!r}: must map names to their settings.")
    return dict(entries)


def _with_base(name: str, entry: Any, known: dict[str, Any]) -> Any:
    if not isinstance(entry, Mapping) or {"path", "simulator", "url", "bundled"} & set(entry):
        return entry
    changes = dict(entry)
    base = changes.pop("like", name)
    if base == name:
        return known.get(name, {}) | changes
    _require(f"datasets.{name}.like", str(base), known)
    return known[base] | {"label": ""} | changes


def _check_names(settings: Settings) -> None:
    for name in settings.run:
        _require("run", name, settings.studies)
    for name, study in settings.studies.items():
        for dataset in study.dataset_names():
            _require(f"studies.{name}.datasets", dataset, settings.datasets)
        if study.full_protocol is not None:
            _require(f"studies.{name}.full_protocol", study.full_protocol, settings.studies)


def _require(key: str, name: str, known: Mapping[str, Any]) -> None:
    try:
        one_of(known, name)
    except ValueError as error:
        raise InputError(f"{key} = {name!r}: {error}") from None


def _explain(error: ErrorDetails) -> str:
    """The key, its value and what is allowed."""
    steps = [step for step in error["loc"] if not str(step).startswith(("<", "[key]"))]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if error["type"] == "missing":
        return f"{key}: is required."
    rule = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    if error["type"] == "extra_forbidden":
        rule = _unknown_key(error["loc"])
    shown = "" if isinstance(error["input"], dict) else f" = {_INPUT_REPR.repr(error['input'])}"
    return f"{key}{shown}: {rule}{'' if rule.endswith(('.', '?')) else '.'}"


def _unknown_key(location: tuple[int | str, ...]) -> str:
    *parents, name = location
    section: type[Section] = Settings
    if parents[:1] == ["datasets"]:
        tagged = map(get_args, get_args(get_args(Dataset)[0]))
        section = next(kind for kind, tag in tagged if tag.tag == parents[2])
    elif parents[2:] == ["audit"]:
        section = Audit
    elif {"stop", "plateaus"} & set(parents[2:]):
        section = PlateauRule
    elif parents:
        section = Grid if "grids" in parents[2:] else Study
    allowed = f"Allowed here: {', '.join(section.model_fields)}."
    if section in (Study, Grid) and name in ("fractions", "horizon", "times"):
        return (
            "a study compares its cells on the same splits and times, so these cannot be set for a study "
            f"or a grid. Give `fractions` under `datasets`, and an audit's `times` under `audit`. {allowed}"
        )
    return f"unknown key.{nearest_hint(str(name), section.model_fields)} {allowed}"
