"""Settings of a dataset: a cohort file, a simulator or a public cohort."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from survdescent.config.fields import Count, CountOrZero, Positive, Section, Share, Written

Rows = Annotated[int, Field(ge=10, le=2_000_000)]


class DatasetSection(Section):
    label: str = ""
    credit: str = ""
    fractions: tuple[float, float, float] = (0.6, 0.2, 0.2)

    @field_validator("fractions")
    @classmethod
    def _whole(cls, fractions: tuple[float, float, float]) -> tuple[float, float, float]:
        if not math.isclose(sum(fractions), 1, abs_tol=1e-6) or min(fractions) < 0 or 0 in fractions[:2]:
            raise ValueError(
                "must be training, validation and test shares that sum to 1, the first two above 0"
            )
        return fractions

    def arguments(self) -> dict[str, Any]:
        """What the simulator or reader is called with."""
        return self.model_dump(exclude={*DatasetSection.model_fields, "simulator", "path", "shape_hint"})


class CohortFile(DatasetSection):
    path: str
    time: Written
    event: Written
    event_values: list[Written] = []
    competing_values: list[Written] = []
    censored_values: list[Written] = []
    entry: Written | None = None
    start: Written | None = None
    censor_time: Written | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: list[Written] = []
    accept: list[str] = []
    features: Annotated[list[Written], Field(min_length=1)]
    categorical: list[Written] = []
    group: Written | None = None
    by: Written | None = None
    subject: Written | None = None
    where: list[str] | dict[Written, Written | list[Written]] | str = []

    @field_validator("where")
    @classmethod
    def _list_conditions(cls, where: list[str] | dict[str, str | list[str]] | str) -> list[str]:
        """Normalize to the `COLUMN=VALUE` strings that `--where` takes."""
        if isinstance(where, dict):
            return [
                f"{name}={value}"
                for name, values in where.items()
                for value in ([values] if isinstance(values, str) else values)
            ]
        return [where] if isinstance(where, str) else where


class Simulated(DatasetSection):
    simulator: str
    rows: Rows
    continuous: CountOrZero
    predictive: CountOrZero

    @property
    def inputs(self) -> int:
        return self.continuous

    @model_validator(mode="after")
    def _enough_columns(self) -> Self:
        if self.predictive > self.continuous:
            raise ValueError(f"predictive = {self.predictive} must be at most continuous = {self.continuous}")
        if not self.inputs:
            raise ValueError("needs at least one covariate")
        return self


class WeibullCox(Simulated):
    simulator: Literal["weibull_cox"]
    rows: Rows = 1000
    continuous: CountOrZero = 20
    predictive: CountOrZero = 10
    marginal: Literal["normal", "lognormal"] = "normal"
    categorical: CountOrZero = 0
    levels: Annotated[int, Field(ge=2, le=200)] = 10
    predictive_levels: CountOrZero = 0
    correlation: Share = 0.0
    nonlinear: bool = False
    censoring: Share = 0.3
    rate: Positive = 0.5
    shape: Positive = 2.0
    competing: Share = 0.0  # of rows, which end in a competing event
    delayed_entry: Share = 0.0  # of rows, which come under observation late

    def arguments(self) -> dict[str, Any]:
        """The two shares above are left out while they are 0, so a plain dataset keeps its checksum."""
        unset = [key for key in ("competing", "delayed_entry") if not getattr(self, key)]
        return {key: value for key, value in super().arguments().items() if key not in unset}

    @property
    def inputs(self) -> int:
        return self.continuous + self.categorical * self.levels

    @model_validator(mode="after")
    def _enough_levels(self) -> Self:
        if self.predictive_levels > (most := self.categorical * self.levels):
            raise ValueError(f"predictive_levels = {self.predictive_levels} must be at most {most}")
        return self


class IndicatorWeibull(Simulated):
    simulator: Literal["indicator_weibull"]
    fractions: tuple[float, float, float] = (0.4, 0.2, 0.4)
    rows: Rows = 3500
    continuous: CountOrZero = 200
    predictive: CountOrZero = 50
    censoring: Share = 0.55


class Public(DatasetSection):
    shape_hint: tuple[Count, Count]  # rows and inputs, which size the jobs before any file is there


class Download(Public):
    url: str
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    features: list[str]
    categorical: list[str] = []


class Bundled(Public):
    bundled: Literal["gbsg2", "whas500"]


def _kind(values: Any) -> str | None:
    values = values if isinstance(values, dict) else getattr(values, "__dict__", {})
    if "simulator" in values:
        return f"<{values['simulator']}>"
    return next((f"<{key}>" for key in ("path", "url", "bundled") if key in values), None)


Dataset = Annotated[
    Annotated[CohortFile, Tag("<path>")]
    | Annotated[WeibullCox, Tag("<weibull_cox>")]
    | Annotated[IndicatorWeibull, Tag("<indicator_weibull>")]
    | Annotated[Download, Tag("<url>")]
    | Annotated[Bundled, Tag("<bundled>")],
    Discriminator(
        _kind,
        custom_error_type="dataset_kind",
        custom_error_message="needs `path`, `like`, or `simulator` (weibull_cox or indicator_weibull)",
    ),
]
