"""The model that an audit saves, fitted on all rows, and all that its report says of it."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from survdescent.audit.case_mix import case_mix, status_counts
from survdescent.audit.cross_validation import audited_estimator, settled_on
from survdescent.audit.described import Described
from survdescent.audit.effects import average_risks
from survdescent.audit.equation import baseline_table, equation_text, filled_in
from survdescent.audit.hazard_ratios import feature_test_table, likelihood_ratio, ratio_table
from survdescent.audit.trial import Trial
from survdescent.estimators.base import Estimator
from survdescent.estimators.cox import CoxPH


def fit_final_model(trial: Trial) -> Described:
    cohort, horizons = trial.cohort, trial.horizons
    model = audited_estimator(trial.design, trial.design.reference).fit_cohort(cohort, horizons)
    chosen, events = settled_on(model), status_counts(cohort.outcomes)["event"]
    model.about.update(
        label=chosen.label, model=trial.design.model, times=horizons, case_mix=case_mix(cohort)
    )
    model.about["outcome"] = cohort.record.reading
    # Beside the number of rows, an exact count of events could give away a small one of censored rows.
    if events != f"{cohort.outcomes.events:,}":
        for part in (model, chosen, *getattr(chosen, "members_", ())):
            part.about_["events"] = events
    tables = {"effects": average_risks(model, cohort.features, horizons[-1])}
    described = Described(chosen.label, model.notes_, model.origin, _files_of(model), tables)
    if isinstance(chosen, CoxPH):
        tables |= {"baseline": baseline_table(chosen, horizons), "filled_in": filled_in(chosen)}
        described = replace(described, equation=equation_text(chosen, horizons))
    return _with_hazard_ratios(described, chosen, trial)


def _with_hazard_ratios(described: Described, chosen: Estimator, trial: Trial) -> Described:
    """A shrunken model has no valid intervals or tests, so a plain one gives those, if it can be fitted."""
    cohort, tables = trial.cohort, dict(described.tables)
    own = chosen if isinstance(chosen, CoxPH) else None
    cox = own
    if cox is None or cox.shrunk_:
        cox = CoxPH("when_wide", reference=trial.design.reference).fit_cohort(cohort, trial.horizons)
    if own is not None and own.shrunk_ and not cox.shrunk_:
        tables["saved_hazard_ratios"] = ratio_table(own, cohort)
    shown = own if own is not None and cox.shrunk_ else cox
    tables["hazard_ratios"] = ratio_table(shown, cohort)
    if not cox.shrunk_:
        tables["tests"] = feature_test_table(cox)
    return replace(
        described,
        tables=tables,
        ratios_are_its_own=shown is own,
        parameters=int((~cox.fits_[0].redundant).sum()),
        chi_squared=None if cox.shrunk_ else likelihood_ratio(cox, cohort),
    )


def _files_of(model: Estimator) -> dict[str, bytes]:
    with TemporaryDirectory() as folder:
        model.save(folder)
        return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
