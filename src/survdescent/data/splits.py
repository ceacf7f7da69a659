"""A seed's split of a cohort into training, validation and test rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from survdescent.core.errors import InputError
from survdescent.core.outcomes import SPLITS, Array
from survdescent.core.sample import Sample
from survdescent.data.cohort import Cohort
from survdescent.data.encoding import Encoder


def split_rows(cohort: Cohort, fractions: Sequence[float], seed: int) -> list[Array]:
    """Each split's row numbers, stratified by status. A group stays whole."""
    outcomes, rows = cohort.outcomes, len(cohort.outcomes)
    group = np.arange(rows) if cohort.groups is None else np.unique(cohort.groups, return_inverse=True)[1]
    size = np.bincount(group)
    has_event, has_ended = (np.bincount(group, flag) > 0 for flag in (outcomes.event, outcomes.ended))
    shuffled = np.random.default_rng([seed, *b"split"]).permutation(len(size))
    # Spread each stratum evenly over one queue, then cut the queue.
    position = np.empty(len(size))
    for has_status in (has_event, has_ended & ~has_event, ~has_ended):
        stratum = shuffled[has_status[shuffled]]
        position[stratum] = (size[stratum].cumsum() - size[stratum] / 2) / size[stratum].sum()
    queue = position.argsort(kind="stable")
    part = np.empty(len(size), dtype=int)
    part[queue] = np.searchsorted(
        np.round(np.cumsum(fractions) * rows), size[queue].cumsum() - size[queue] / 2
    )
    for index, split in enumerate(SPLITS):
        if fractions[index] and index not in part:
            units = "rows" if cohort.groups is None else "groups"
            raise InputError(
                f"Seed {seed} leaves no {split} rows: the cohort has {len(size)} {units}, too few to split."
            )
    return [np.flatnonzero(part[group] == index) for index in range(len(SPLITS))]


def make_sample(cohort: Cohort, parts: list[Array], seed: int) -> tuple[Sample, Encoder]:
    """Encode the rows of `parts`. Simulated covariates keep the scale that they were drawn on."""
    train = cohort.outcomes.take(parts[0])
    if not train.events or not train.time.any():
        raise InputError(
            f"Seed {seed} leaves {train.events} events in {len(train)} training rows, with follow-up to "
            f"{train.time.max(initial=0):g}. Training needs at least one event and a time above 0."
        )
    rows, features = np.concatenate(parts), cohort.features
    encoder = Encoder.fit(
        replace(features, values=features.values[parts[0]]), standardise=cohort.truth is None
    )
    sample = Sample(
        seed,
        encoder.encode(replace(features, values=features.values[rows])),
        cohort.outcomes.take(rows),
        tuple(map(len, parts)),
        encoder.categories,
        cohort.truth and cohort.truth.take(rows),
    )
    return sample, encoder
