"""In each split, the audited estimator and its rivals are fitted on the other rows, and scored."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from survdescent.audit.design import Design
from survdescent.audit.effects import shuffled
from survdescent.audit.names import AUDITED, COX, Name
from survdescent.audit.tested import SplitRecord
from survdescent.audit.trial import Trial, unscored
from survdescent.core.errors import InputError, Undefined
from survdescent.data.cohort import Cohort
from survdescent.estimators import make_estimator
from survdescent.estimators.auto import AutoSurvival
from survdescent.estimators.base import Estimator
from survdescent.estimators.boosted import BoostedSurvival
from survdescent.estimators.cox import CoxPH
from survdescent.estimators.neural import NeuralSurvival, bagged_networks

_MEMBERS: dict[type, str] = {CoxPH: "cox_splines", BoostedSurvival: "boosted", NeuralSurvival: "networks"}


def audited_estimator(design: Design, reference: Mapping[str, str] | None = None) -> Estimator:
    """What `audit --model` names."""
    if design.model == "cox":
        return CoxPH(reference=reference)
    if design.model == "splines":
        return CoxPH(shrink="when_wide", splines=True, reference=reference)
    networks = bagged_networks(**design.networks) if design.networks else None
    return make_estimator(design.model).set_params(networks=networks, reference=reference)


def settled_on(model: Estimator) -> Estimator:
    """The model itself, unless it is a choice among others."""
    return model.chosen_ if isinstance(model, AutoSurvival) else model


def cross_validate(trial: Trial, split: int, with_importance: bool = True) -> Iterator[SplitRecord]:
    train, test = trial.cohort.take(trial.training_rows(split)), trial.tested[split]
    model = audited_estimator(trial.design).fit_cohort(train, trial.horizons)
    curves = model.curves(trial.cohort.features.take(test))
    record = trial.score(AUDITED, split, curves)
    if "ibs" in record.scores:
        record.arrays["incidence"] = trial.yardstick.incidence(curves, np.array(trial.horizons))
        if with_importance:
            record.arrays.update(shuffled(model, trial, split, record.arrays["errors"]))
    yield replace(record, notes=model.notes_, facts={"chosen": settled_on(model).label})
    # A blend's members are rivals that cost no further fit.
    members = {_MEMBERS[type(member)]: member for member in getattr(model, "members_", ())}
    for name in dict.fromkeys([*trial.design.compared, *members]):
        yield (
            _scored(trial, split, name, members[name])
            if name in members
            else _rival(trial, split, name, train)
        )


def _rival(trial: Trial, split: int, name: str, train: Cohort) -> SplitRecord:
    rival = make_estimator(name)
    if reason := rival.unsuited(trial.cohort.outcomes):
        return unscored(Name(name), split, f"it {reason}")
    try:
        # With the same horizons, a rival that is the audited model's twin gets the very same scores.
        rival.fit_cohort(train, trial.horizons)
    except (InputError, Undefined) as reason:
        return unscored(Name(name), split, reason)
    if Name(name) == COX and isinstance(rival, CoxPH) and rival.shrunk_:
        return unscored(COX, split, "there are too many features, for this many events, for a plain fit")
    return _scored(trial, split, name, rival)


def _scored(trial: Trial, split: int, name: str, rival: Estimator) -> SplitRecord:
    curves = rival.curves(trial.cohort.features.take(trial.tested[split]))
    return replace(trial.score(Name(name), split, curves), notes=rival.notes_)
