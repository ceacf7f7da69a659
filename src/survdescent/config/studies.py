"""Settings of a study: grids of cells, and what is done with their results."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, model_validator

from survdescent.config.audit import Audit
from survdescent.config.fields import (
    WHOLE,
    Count,
    CountOrZero,
    Name,
    NotNegative,
    OneOf,
    Positive,
    Section,
    Share,
)
from survdescent.core.plugins import model_options
from survdescent.core.recipe import Plateau, Recipe
from survdescent.core.registry import BASELINES, FIGURES, METRICS, MODELS, TABLES, VARIANTS

ModelName = Annotated[str, OneOf(MODELS, or_pattern=r"^.+:\w+$")]
BaselineName = Annotated[str, OneOf(BASELINES)]
VariantName = Annotated[str, OneOf(VARIANTS)]
MetricName = Annotated[str, OneOf(METRICS)]
FigureName = Annotated[str, OneOf(FIGURES)]
TableName = Annotated[str, OneOf(TABLES)]

Item = TypeVar("Item")
Several = Annotated[list[Item], Field(min_length=1)]

# A grid's lists, and the setting of a cell that each one sweeps.
SWEPT = {
    "models": "model",
    "depths": "depth",
    "widths": "width",
    "batch_sizes": "batch_size",
    "learning_rates": "learning_rate",
    "weight_decays": "weight_decay",
    "dropouts": "dropout",
}


_MODEL_SETTINGS = ("ties", "intervals", "cuts", "censoring_interval", "alpha", "sigma")


class PlateauRule(Section):
    patience: Count
    min_delta: NotNegative
    monitor: Literal["train", "validation"] = "train"
    every: Count = 5


class Grid(Section):
    """One product of lists."""

    datasets: list[str] = []
    models: Several[ModelName] = ["deepsurv"]
    widths: Several[Annotated[int, Field(ge=1, le=16384), WHOLE]] = [2, 4, 8, 16, 32, 64, 128]
    depths: Several[Annotated[int, Field(ge=1, le=32), WHOLE]] = [2]
    batch_sizes: Several[Count] = [256]
    learning_rates: Several[Positive] = [0.001]
    weight_decays: Several[NotNegative] = [0.0]
    dropouts: Several[Share] = [0.0]
    seeds: Annotated[int, Field(ge=1, le=10_000), WHOLE] = 20
    epochs: Count = 1000
    ensemble: Annotated[int, Field(ge=1, le=100), WHOLE] = 1
    initialisation: Literal["xavier", "he", "torch", "covariate_free"] = "xavier"
    learning_rate_exponent: NotNegative = 0.0
    embedding_size: CountOrZero = 0
    bypass: bool = False
    precision: Literal["float32", "bfloat16", "float64"] = "float32"
    kept_epochs: Count = 30
    keep_weights: bool = False
    stop: PlateauRule | None = None
    plateaus: dict[Name, PlateauRule] = {}
    ties: Literal["auto", "breslow", "efron"] = "auto"
    intervals: Annotated[int, Field(ge=2, le=1000)] = 20
    cuts: Literal["quantile", "equal"] = "quantile"
    censoring_interval: Literal["half", "survived"] = "half"
    alpha: Annotated[float, Field(ge=0, le=1)] = 0.2
    sigma: Annotated[float, Field(ge=0.025)] = 0.1

    def recipes(self) -> Iterator[Recipe]:
        shared = self.model_dump(include=set(Recipe.__dataclass_fields__))
        shared["stop"] = self.stop and Plateau(**self.stop.model_dump())
        shared["plateaus"] = {name: Plateau(**rule.model_dump()) for name, rule in self.plateaus.items()}
        for values in product(*(getattr(self, key) for key in SWEPT)):
            swept = dict(zip(SWEPT.values(), values, strict=True))
            options = {name: getattr(self, name) for name in model_options(swept["model"], _MODEL_SETTINGS)}
            yield Recipe(**shared, **swept, options=options)


class Study(Grid):
    title: str = ""
    description: str = ""
    grids: list[Grid] = []
    baselines: list[BaselineName] = ["kaplan_meier", "cox_ph", "random_survival_forest"]
    variants: list[VariantName] = ["final", "early_stopped", "recalibrated"]
    metrics: list[MetricName] = list(METRICS)
    figures: list[FigureName] = ["discrimination", "prediction_error", "training_curves"]
    tables: list[TableName] = ["verdicts", "thresholds", "all_metrics"]
    median_over: list[Literal["batch_size", "learning_rate", "weight_decay", "dropout"]] = []
    threshold_share: Annotated[float, Field(gt=0, lt=1)] = 0.05
    full_protocol: str | None = None
    audit: Audit | None = None

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if not all(grid.datasets for grid in self.resolved_grids()):
            raise ValueError("needs `datasets`, for the study or for each of its grids")
        return self

    @model_validator(mode="after")
    def _can_be_audited(self) -> Self:
        if self.audit is None:
            return self
        if self.grids or len(self.datasets) != 1:
            raise ValueError("an audit takes one dataset and no `grids`")
        for key in SWEPT:
            if key not in ("models", "widths") and len(getattr(self, key)) > 1:
                raise ValueError(f"an audit sweeps only `models` and `widths`, so `{key}` takes one value")
        if self.seeds < 2:
            raise ValueError("an audit needs at least 2 `seeds`, which are its splits")
        return self

    def resolved_grids(self) -> list[Grid]:
        """Each grid, with the study's values for the keys that it leaves out."""
        shared = {key: getattr(self, key) for key in Grid.model_fields}
        overrides = [{key: getattr(grid, key) for key in grid.model_fields_set} for grid in self.grids]
        return [Grid.model_construct(**shared | override) for override in overrides or [{}]]

    def dataset_names(self) -> list[str]:
        return list(dict.fromkeys(name for grid in self.resolved_grids() for name in grid.datasets))
