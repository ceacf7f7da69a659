import json
from dataclasses import replace

import numpy as np
import pytest
from made_up_samples import random_outcomes
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes
from survdescent.data.cohort import Cohort, Column, Features
from survdescent.data.encoding import Encoder
from survdescent.data.splits import make_sample, split_rows

FRACTIONS = (0.6, 0.2, 0.2)


def cohort_of(rows=200):
    random = np.random.default_rng(0)
    values = np.where(random.random((rows, 2)) < 0.1, np.nan, random.normal(50, 9, (rows, 2)))
    return Cohort(Features((Column("a"), Column("b")), values), random_outcomes(rows))


@pytest.mark.parametrize("seed", range(5))
def test_splits_are_exact_disjoint_and_stratified(seed):
    cohort = cohort_of()
    parts = split_rows(cohort, FRACTIONS, seed)
    assert sorted(np.concatenate(parts)) == list(range(200))
    for rows, share in zip(parts, FRACTIONS, strict=True):
        assert len(rows) == 200 * share
        assert cohort.outcomes.event[rows].sum() == pytest.approx(cohort.outcomes.events * share, abs=1)
    assert set(parts[2]) != set(split_rows(cohort, FRACTIONS, seed + 1)[2])


@pytest.mark.parametrize("seed", range(5))
def test_a_group_stays_in_one_split(seed):
    groups = np.random.default_rng(seed).integers(0, 50, 200)
    parts = split_rows(replace(cohort_of(), groups=groups), FRACTIONS, seed)
    assert sum(len(set(groups[rows])) for rows in parts) == len(set(groups))
    np.testing.assert_allclose([len(rows) / 200 for rows in parts], FRACTIONS, atol=0.04)


def test_numbers_are_imputed_and_scaled_from_training_rows_alone():
    cohort = cohort_of()
    parts, values = split_rows(cohort, FRACTIONS, 0), cohort.features.values
    reference = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(values[parts[0]])
    expected = reference.transform(values[np.concatenate(parts)])
    np.testing.assert_allclose(make_sample(cohort, parts, 0)[0].x, expected, atol=1e-6)


def test_levels_come_from_training_rows_and_unseen_ones_are_missing():
    columns = (Column("stage", ("I", "II", "III", "IV")), Column("sex", ("f", "m")), Column("site"))
    train = Features(columns, np.array([[0, 0, 7], [1, 1, 7], [1, 0, 7], [3, 0, 7]], dtype=float))
    encoder = Encoder.from_json(json.loads(json.dumps(Encoder.fit(train).to_json())))
    later = Features(columns, np.array([[3, 1, 9], [2, 0, 7], [np.nan, np.nan, np.nan]]))
    assert encoder.input_names == ["stage: I", "stage: II", "stage: IV", "sex: m", "site"]
    assert encoder.encode(later).tolist() == [[0, 0, 1, 1, 0], [0, 1, 0, 0, 0], [0, 1, 0, 0, 0]]
    assert encoder.categories == ((0, 3),)


def test_a_training_split_without_events_is_refused():
    cohort = replace(cohort_of(), outcomes=Outcomes(np.ones(200), np.zeros(200)))
    with pytest.raises(InputError, match="Seed 3 leaves 0 events in 120 training rows"):
        make_sample(cohort, split_rows(cohort, FRACTIONS, 3), 3)


def test_too_few_groups_to_fill_every_split_are_refused():
    with pytest.raises(InputError, match="no test rows: the cohort has 2 groups"):
        split_rows(replace(cohort_of(), groups=np.arange(200) % 2), FRACTIONS, 0)
