"""What an audit's splits show, taken together, and the verdict."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from survdescent.audit.names import AUDITED, AUTO, COX, KAPLAN_MEIER, SHRUNKEN_COX, Name
from survdescent.audit.tested import SplitRecord
from survdescent.audit.trial import Trial
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Array
from survdescent.evaluation.uncertainty import margin_of

# The usual least number for validating a prediction model.
EVENTS_TO_TELL = 100
# Of Kaplan-Meier's IBS, which is often near 0.2, and so this is often near 0.001.
NEGLIGIBLE_SHARE = 0.005
# Cox PH is "as good" only if the interval leaves it at least this much of the gain over Kaplan-Meier.
KEPT_SHARE = 0.8
# Per event. A log hazard ratio with an SD of 0.14 gains this much, and has a C of about 0.54.
MIN_LIKELIHOOD_GAIN = 0.01
# Each fold trains the others' models, which up to doubles the variance of a pooled statistic under the null.
_CROSS_VALIDATION_MARGIN_FACTOR = math.sqrt(2)

Verdict = Literal[
    "kaplan_meier_unbeaten",
    "better",
    "too_few_events",
    "shrinkage_helps",
    "cox_better",
    "probably_better",
    "cox_as_good",
    "inconclusive",
]


class RowMean(NamedTuple):
    """A mean over the tested rows, with its 95% interval."""

    mean: float
    low: float
    high: float


def row_mean(values: Array, groups: Array | None) -> RowMean:
    """Both are `[rows]`. The interval is by rows or by groups, whichever is wider."""
    mean = float(values.mean())
    margin = max(margin_of((values - mean) / len(values), units) for units in (None, groups))
    return RowMean(mean, mean - margin, mean + margin)


class Findings:
    def __init__(self, trial: Trial, records: Iterable[SplitRecord]) -> None:
        self.trial, self.records = trial, list(records)
        self._scored: dict[Name, dict[int, SplitRecord]] = {}
        for record in self.records:
            if "ibs" in record.scores:
                self._scored.setdefault(record.name, {})[record.split] = record
        for name in (AUDITED, KAPLAN_MEIER):
            if not self.has(name):
                reason = next(r.reasons["ibs"] for r in self.records if r.name == name and "ibs" in r.reasons)
                raise InputError(f"The cohort cannot be audited: {reason}.")

    @property
    def names(self) -> list[Name]:
        return [name for name in self._scored if self.has(name)]

    def has(self, name: Name) -> bool:
        """An estimator must have been scored on every row; a network of the width curves, on some."""
        splits = len(self._scored.get(name, ()))
        return splits > 0 if name.width else splits == len(self.trial.tested)

    def of(self, name: Name) -> list[SplitRecord]:
        return [record for _, record in sorted(self._scored[name].items())]

    def by_split(self, name: Name, metric: str, among: Name | None = None) -> Array:
        """A score in each split that has one, or in each of those in which `among` was scored too."""
        splits = self._scored[among or name]
        return np.array([r.scores[metric] for r in self.of(name) if metric in r.scores and r.split in splits])

    def ibs(self, name: Name) -> RowMean:
        return self._mean({split: r.arrays["errors"] for split, r in self._scored[name].items()})

    def gain(self, name: Name, over: Name) -> RowMean:
        """By how much the IBS of `name` is lower, on the rows on which both were tested."""
        return self._compute_difference("errors", over, name)

    def compute_likelihood_gain(self, name: Name, over: Name) -> RowMean:
        """By how much the test log-likelihood of `name` is higher, per event."""
        event_fraction = self.trial.cohort.outcomes.event.mean()
        difference = self._compute_difference("log_likelihoods", name, over)
        return RowMean(*(float(value / event_fraction) for value in difference))

    def compute_primary_gain(self, name: Name, over: Name) -> RowMean:
        """The gain in units of the least that matters, by the score that has power on this cohort.

        That is the IBS if it shows the challenger's gain over Kaplan-Meier, and otherwise the log-likelihood.
        """
        if self.beats_by_ibs(self.challenger, KAPLAN_MEIER):
            return RowMean(*(value / self.negligible for value in self.gain(name, over)))
        return RowMean(*(value / MIN_LIKELIHOOD_GAIN for value in self.compute_likelihood_gain(name, over)))

    def beats(self, name: Name, other: Name) -> bool:
        """Whether either score shows a gain that is statistically significant and large enough to matter."""
        return self.beats_by_ibs(name, other) or self.beats_by_likelihood(name, other)

    def beats_by_ibs(self, name: Name, other: Name) -> bool:
        gain = self.gain(name, other)
        return gain.low > 0 and gain.mean >= self.negligible

    def beats_by_likelihood(self, name: Name, other: Name) -> bool:
        """False where the IBS shows a significant loss."""
        gain = self.compute_likelihood_gain(name, other)
        # Against the null model, a paired test has only half the z value of a test of association.
        is_significant = gain.low > 0 or (other == KAPLAN_MEIER and self.has_significant_trend(name))
        return is_significant and gain.mean >= MIN_LIKELIHOOD_GAIN and self.gain(name, other).high >= 0

    def has_significant_trend(self, name: Name) -> bool:
        """A log-rank test, stratified by split, of whether a higher predicted risk has a higher hazard."""
        trend = self._mean({split: r.arrays["log_rank_terms"] for split, r in self._scored[name].items()})
        return trend.mean > _CROSS_VALIDATION_MARGIN_FACTOR * (trend.high - trend.mean)

    @cached_property
    def negligible(self) -> float:
        return NEGLIGIBLE_SHARE * self.ibs(KAPLAN_MEIER).mean

    @cached_property
    def incidence(self) -> Array:
        """`[rows, horizons]`: the audited estimator's prediction from the first split to test each row."""
        incidence = np.empty((len(self.trial.cohort.outcomes), len(self.trial.horizons)))
        for record in reversed(self.of(AUDITED)):
            incidence[self.trial.tested[record.split]] = record.arrays["incidence"]
        return incidence

    @property
    def choices(self) -> Counter[str]:
        """In how many splits the audited estimator settled on each model."""
        return Counter(record.facts["chosen"] for record in self.of(AUDITED))

    @property
    def challenger(self) -> Name:
        """What the verdict sets against Cox PH."""
        return AUTO if self.trial.design.model == "cox" and self.has(AUTO) else AUDITED

    @property
    def linear(self) -> list[Name]:
        """The Cox models with a line for each number: the plain one, if it was fitted, and the shrunken."""
        plain = AUDITED if self.challenger == AUTO and not self.has(COX) else COX
        return [name for name in (plain, SHRUNKEN_COX) if self.has(name)]

    @property
    def reference(self) -> Name:
        """What gains are measured from: the first of those, or else Kaplan-Meier."""
        return self.linear[0] if self.linear else KAPLAN_MEIER

    @property
    def decimals(self) -> int:
        """For an IBS. Where events are rare it is small, and so are its differences."""
        return 3 - math.floor(math.log10(max(self.ibs(KAPLAN_MEIER).mean, 1e-6)))

    @cached_property
    def verdict(self) -> Verdict:
        """The first that holds. docs/audit.md has them as a table."""
        challenger, too_few = self.challenger, self.trial.cohort.outcomes.events < EVENTS_TO_TELL
        rivals = [name for name in self.names if not name.width and name != KAPLAN_MEIER]
        if not any(self.beats(name, KAPLAN_MEIER) for name in rivals):
            promising = (
                self.gain(challenger, KAPLAN_MEIER).mean >= self.negligible
                or self.compute_likelihood_gain(challenger, KAPLAN_MEIER).mean >= MIN_LIKELIHOOD_GAIN
            )
            return "too_few_events" if too_few and promising else "kaplan_meier_unbeaten"
        if not (linear := self.linear):
            return "inconclusive"
        if all(self.beats(challenger, name) for name in (*linear, KAPLAN_MEIER)):
            return "better"
        if too_few:
            return "too_few_events"
        if self.beats(linear[0], challenger):
            return "cox_better"
        gains = [self.compute_primary_gain(challenger, name) for name in linear]
        # Half of an interval's margin is about one standard error.
        if all(gain.mean >= max(1, (gain.high - gain.mean) / 2) for gain in gains):
            return "probably_better"
        if self.beats(challenger, linear[0]):
            return "shrinkage_helps"
        could_differ = max(gains[0].high, -gains[0].low)
        whole_gain = self.compute_primary_gain(challenger, KAPLAN_MEIER).mean
        return "cox_as_good" if could_differ <= max(1, (1 - KEPT_SHARE) * whole_gain) else "inconclusive"

    def importance(self) -> dict[str, RowMean]:
        """By feature: the rise in the audited estimator's IBS when that feature is shuffled."""
        stored = [record.arrays for record in self.of(AUDITED)]
        rows, rises = (np.concatenate([one[name] for one in stored]) for name in ("shuffled_rows", "rises"))
        return {
            column.name: self._mean_of(rows[tried], rise[tried])
            for column, rise in zip(self.trial.cohort.features.columns, rises.T, strict=True)
            if (tried := ~np.isnan(rise)).sum() > 1
        }

    def _compute_difference(self, array_name: str, first: Name, second: Name) -> RowMean:
        """The mean of `first`'s per-row values minus `second`'s, over the splits that scored both."""
        first_records = self._scored[first]
        second_records = self._scored[second]
        return self._mean(
            {
                split: record.arrays[array_name] - second_records[split].arrays[array_name]
                for split, record in first_records.items()
                if split in second_records
            }
        )

    def _mean(self, by_split: dict[int, Array]) -> RowMean:
        rows = np.concatenate([self.trial.tested[split] for split in by_split])
        return self._mean_of(rows, np.concatenate(list(by_split.values())))

    def _mean_of(self, rows: Array, values: Array) -> RowMean:
        """A row that was tested several times counts once, with its mean."""
        tests, totals, groups = np.bincount(rows), np.bincount(rows, values), self.trial.cohort.groups
        tested = np.flatnonzero(tests)
        return row_mean(totals[tested] / tests[tested], None if groups is None else groups[tested])
