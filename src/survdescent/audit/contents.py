"""All that an audit's report is made from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from survdescent.audit.described import Described
from survdescent.audit.findings import Findings
from survdescent.audit.sample_size import SampleSize, sample_size
from survdescent.audit.small_counts import with_shareable_levels
from survdescent.audit.trial import Trial
from survdescent.data.cohort import Cohort
from survdescent.evaluation.validation import AtHorizon, Validation, validate

_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])")


@dataclass(frozen=True)
class Contents:
    findings: Findings
    saved: Described
    provenance: dict[str, Any]

    @property
    def trial(self) -> Trial:
        return self.findings.trial

    @property
    def cohort(self) -> Cohort:
        return self.trial.cohort

    @property
    def dataset_name(self) -> str:
        return str(next(iter(self.provenance["datasets"])))

    @property
    def dataset(self) -> dict[str, Any]:
        return dict(self.provenance["datasets"][self.dataset_name])

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.provenance["settings"])

    @property
    def time_label(self) -> str:
        return self.cohort.record.time_label

    @property
    def time_unit(self) -> str:
        """Such as "months", where the time column's name says so."""
        found = _UNIT.search(self.time_label.lower())
        return f"{found[1]}s" if found else ""

    def when(self, *times: float) -> str:
        """Such as "12 and 60 months", or else "time 12 and 60"."""
        unit = self.time_unit.removesuffix("s") if times == (1,) else self.time_unit
        return f"{in_words(times)} {unit}" if unit else f"time {in_words(times)}"

    @cached_property
    def validation(self) -> Validation:
        """Of each row's prediction from a model that was fitted without it."""
        cohort, trial = self.cohort, self.trial
        by = cohort.by and with_shareable_levels(cohort.by)
        return validate(
            cohort.outcomes,
            self.findings.incidence,
            trial.horizons,
            features=trial.censoring_features,
            groups=cohort.groups,
            by=by,
            origin=trial.origin,
        )

    @property
    def main_horizon(self) -> AtHorizon:
        """The latest at which anything could be measured."""
        horizons = self.validation.horizons
        return next((h for h in reversed(horizons) if h.scores["observed"].value is not None), horizons[-1])

    @cached_property
    def sample_size(self) -> SampleSize:
        saved = self.saved
        return sample_size(self.cohort.outcomes, saved.parameters, saved.chi_squared, self.trial.horizons[-1])


def in_words(items: Sequence[object], last: str = "and") -> str:
    """Such as "12, 36 and 60"."""
    words = [f"{item:.10g}" if isinstance(item, float) else str(item) for item in items]
    return f" {last} ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def model_in_words(label: str) -> str:
    """An estimator's label, as part of a sentence."""
    return "a " + label.lower().replace("cox ph", "Cox model").replace("of shrunken", "of a shrunken")
