"""Seeded validation cohorts, with the true value of each measure for a model that is miscalibrated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr
from scipy.stats import mannwhitneyu

from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Column, Features

HORIZON = 5.0
STRETCH, SHIFT = 1.5, 0.3
_GROUP_ROWS = 4


@dataclass(frozen=True)
class Population:
    """The event's incidence is 1 - exp(-H(t) exp(score)), so the true calibration slope is 1 / STRETCH.

    `level` is the log of H at the horizon. With `calendar`, a later year has shorter follow-up, and for
    some years none reaches the horizon. With `dropout`, those at higher risk are censored sooner.
    """

    level: float = -1.6
    competing: bool = False
    entry: bool = False
    grouped: bool = False
    calendar: bool = False
    dropout: bool = False

    def latent(self, rows, random):
        """Scores, groups, and each row's time and whether that is of the event of interest."""
        score, luck = 0.8 * random.normal(size=rows), random.normal(size=rows)
        groups = np.arange(rows) // _GROUP_ROWS if self.grouped else None
        if self.grouped:
            score, luck = score[groups * _GROUP_ROWS], 0.8 * random.normal(size=rows)[groups] + 0.6 * luck
        hazard = -np.log(ndtr(luck)) / np.exp(score + self.level)
        if not self.competing:
            return score, groups, HORIZON * hazard, np.ones(rows, dtype=bool)
        # H(t) rises to 2 H(horizon). The rest have the competing event.
        event = hazard < 2
        time = -HORIZON * np.log2(np.where(event, 1 - hazard / 2, 1))
        return score, groups, np.where(event, time, random.exponential(10, rows)), event

    def predicted(self, score):
        return -np.expm1(-np.exp(STRETCH * score + self.level + SHIFT))

    def cohort(self, rows, seed):
        """The arguments of `validate`."""
        random = np.random.default_rng(seed)
        score, groups, time, event = self.latent(rows, random)
        year, end = random.integers(0, 12, rows), random.uniform(1, 16, rows)
        if self.calendar:
            end = 12 - year - random.random(rows)
        if self.dropout:
            end = random.exponential(10, rows) / np.exp(score)
        entry = random.uniform(0, 6, rows) * (random.random(rows) < 0.6) if self.entry else None
        end = end if entry is None else entry + end
        seen, ended = time > (0 if entry is None else entry), time <= end
        competing = ended & ~event if self.competing else None
        features = Features((Column("score"), Column("year")), np.column_stack([score, year]))
        return {
            "outcomes": Outcomes(np.minimum(time, end), ended & event, entry, competing).take(seen),
            "incidence": self.predicted(score)[seen, None],
            "horizons": [HORIZON],
            "features": features.take(seen),
            "groups": None if groups is None else groups[seen],
        }

    @cached_property
    def truth(self):
        """From the true risks of a million subjects. No code of the package is used."""
        score, _, time, event = self.latent(1_000_000, np.random.default_rng(0))
        risk, true = self.predicted(score), -np.expm1(-np.exp(score + self.level))
        happened, brier = event & (time <= HORIZON), (true * (1 - true) + (true - risk) ** 2).mean()
        wins = mannwhitneyu(risk[happened], risk[~happened], method="asymptotic").statistic
        # Pairs of neighbouring rows. Without the event by the horizon, a row is later than any that has it.
        first = np.where(happened, time, np.inf)
        ordered = np.concatenate(
            [(risk > np.roll(risk, gap))[first < np.roll(first, gap)] for gap in (101, 202, -303, -404)]
        )
        return {
            "observed": true.mean(),
            "observed_expected": true.mean() / risk.mean(),
            "calibration_slope": 1 / STRETCH,
            "ici": np.abs(true - risk).mean(),
            "uno_c": ordered.mean(),
            "auc": wins / happened.sum() / (~happened).sum(),
            "brier": brier,
            "scaled_brier": 1 - brier / (true.mean() * (1 - true.mean())),
        }


POPULATIONS = {
    "plain": Population(),
    "common event": Population(level=-0.3),
    "competing": Population(competing=True),
    "entry": Population(entry=True),
    "entry and competing": Population(entry=True, competing=True),
    "groups": Population(grouped=True),
    "calendar": Population(calendar=True),
    "dropout": Population(dropout=True),
}
