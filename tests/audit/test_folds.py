from dataclasses import replace

import numpy as np
import pytest
from made_up_cohorts import cohort_of, patients

from survdescent.audit.design import horizons_of
from survdescent.audit.folds import rows_by_split
from survdescent.audit.limits import check_auditable
from survdescent.core.errors import InputError
from survdescent.core.outcomes import Outcomes


@pytest.mark.parametrize(("splits", "rounds"), [(2, 1), (5, 1), (10, 1), (13, 2), (20, 2)])
@pytest.mark.parametrize("grouped", [False, True])
def test_every_row_is_tested_once_a_round_and_groups_stay_whole(splits, rounds, grouped):
    cohort = cohort_of(patients(203))
    groups = np.random.default_rng(splits).geometric(0.03, 203) if grouped else np.arange(203)
    tested = rows_by_split(replace(cohort, groups=groups if grouped else None), splits)
    assert len(tested) == splits
    assert set(np.bincount(np.concatenate(tested))) == {rounds}
    for rows in tested:
        assert np.isin(groups, groups[rows]).sum() == len(rows)
    if not grouped and rounds == 1:
        assert np.ptp([len(rows) for rows in tested]) <= 1
        assert np.ptp([cohort.outcomes.event[rows].sum() for rows in tested]) <= 2


def test_with_few_groups_each_is_a_fold():
    cohort = replace(cohort_of(patients()), groups=np.arange(240) % 3)
    assert sorted(rows[0] for rows in rows_by_split(cohort, 3)) == [0, 1, 2]


def test_what_cannot_be_split_is_refused():
    cohort = cohort_of(patients())
    constant = replace(cohort.features, values=np.ones_like(cohort.features.values))
    for change, message in [
        ({"outcomes": replace(cohort.outcomes, event=np.arange(240) < 9)}, "has 9 events, too few to split"),
        ({"outcomes": replace(cohort.outcomes, time=np.ones(240))}, "too few events at distinct times"),
        ({"features": constant}, "no feature takes two values"),
        ({"groups": np.arange(240) % 2}, "has 2 groups"),
        ({"groups": np.where(cohort.outcomes.event, 0, np.arange(240))}, "events in too few groups"),
    ]:
        with pytest.raises(InputError, match=message):
            check_auditable(replace(cohort, **change), "trial")


def test_horizons_are_round_and_lie_where_enough_are_at_risk():
    time = np.linspace(0.1234, 100, 200)
    assert horizons_of(Outcomes(time, np.ones(200)), []) == [25, 50, 75]
    ages = Outcomes(70.6 + time / 300, np.ones(200), entry=np.full(200, 70.6))
    assert horizons_of(ages, []) == [70.7, 70.8]
    with pytest.raises(InputError, match="enough rows are still followed"):
        horizons_of(Outcomes(time, np.ones(200)), [99.9])
    with pytest.raises(InputError, match=r"not after 70\.6"):
        horizons_of(ages, [5])
