"""The answer in plain words, for a clinician. It opens the report and ends the command."""

from dataclasses import dataclass

from survdescent.audit.case_mix import median_follow_up, status_counts
from survdescent.audit.comparison import comparison_points
from survdescent.audit.contents import Contents, in_words, model_in_words
from survdescent.audit.findings import EVENTS_TO_TELL
from survdescent.audit.folds import units_of
from survdescent.audit.names import AUDITED, COX, KAPLAN_MEIER
from survdescent.audit.small_counts import is_small
from survdescent.audit.validation_population import describe_population
from survdescent.audit.width_curves import widths_to_avoid
from survdescent.core.errors import listing
from survdescent.evaluation.uncertainty import Measured
from survdescent.evaluation.validation import Performance
from survdescent.report.writing import number

_TRUSTED = (0.8, 1.25)  # for a calibration slope, and for observed over expected events
_MOST_NAMED = 7
# The C under which discrimination is conventionally called poor.
_MIN_CONCORDANCE = 0.6
# What it means that a measure is too small, and too large.
_FAULTS = {
    "observed_expected": ("The risks are too high overall.", "The risks are too low overall."),
    "calibration_slope": (
        "The risks are too extreme: high ones are overstated and low ones understated.",
        "The risks are too timid: patients differ more than the model says.",
    ),
}

# What each verdict adds to the headline, with `{cox}` for the Cox model that was compared.
_AGAINST_COX = {
    "better": "It predicts {a_little}better than {cox}.",
    "probably_better": "It probably predicts better than {cox}, but that is not established.",
    "shrinkage_helps": "It predicts better than {cox}, which overfits this cohort.",
    "cox_as_good": "It predicts about as well as {cox}{how}.",
    "cox_better": "It predicts worse than {cox}{how}.",
    "inconclusive": "This cohort cannot show whether {cox} would do as well.",
}
# The same, where the saved model is Cox PH itself.
_OF_COX = {
    "better": "A more flexible model predicts {a_little}better: --model auto gives it.",
    "probably_better": "A more flexible model may predict better, but that is not established.",
    "shrinkage_helps": "It overfits this cohort, and a shrunken one predicts better: --model auto gives one.",
    "cox_as_good": "More flexible models predict no better.",
    "cox_better": "It predicts better than more flexible models.",
    "inconclusive": "This cohort cannot show whether a more flexible model is worth having.",
}


@dataclass(frozen=True)
class Answer:
    """What answer.json holds. `points` is the first screen's, and then the comparisons."""

    verdict: str
    recommended: str
    saved: str
    warnings: list[str]
    headline: str
    points: dict[str, str]


def answer_of(contents: Contents) -> Answer:
    verdict, label = contents.findings.verdict, contents.saved.label
    points = first_screen(contents) | comparison_points(contents)
    points["Widths to avoid"] = widths_to_avoid(contents)
    warnings = [
        f"The check {name!r} was passed with --accept: {fault.removesuffix('.')}."
        for name, fault in contents.cohort.record.accepted.items()
    ]
    recommended = KAPLAN_MEIER.label if verdict == "kaplan_meier_unbeaten" else label
    headline = f"{_headline(contents)} {describe_population(contents.main_horizon)}".rstrip()
    return Answer(verdict, recommended, label, warnings, headline, points)


def first_screen(contents: Contents) -> dict[str, str]:
    return {
        "Who was studied": _who(contents),
        "What is predicted": _what(contents),
        "How well": _how_well(contents),
        "Probabilities": _probabilities(contents),
        "Before use": _before_use(contents),
    }


def _headline(contents: Contents) -> str:
    findings, verdict = contents.findings, contents.findings.verdict
    if verdict == "kaplan_meier_unbeaten":
        return (
            "Do not rely on the saved model. No model predicts clearly better than giving everyone the "
            "cohort's overall risk (Kaplan-Meier)."
        )
    if verdict == "too_few_events":
        return (
            "Treat the saved model as exploratory. There are too few events to tell which model is best: "
            f"{status_counts(contents.cohort.outcomes)['event']}, where about {EVENTS_TO_TELL} are needed."
        )
    is_cox, is_plain = contents.trial.design.model == "cox", findings.has(COX)
    gains = [
        findings.compute_primary_gain(findings.challenger, name).mean
        for name in (*findings.linear, KAPLAN_MEIER)
    ]
    against = (_OF_COX if is_cox else _AGAINST_COX)[verdict].format(
        cox="a standard Cox model" if is_plain else "a shrunken Cox model without splines",
        how=", which --model cox gives" if is_plain else "",
        a_little="a little " if gains[0] < gains[-1] / 10 else "",
    )
    if not _is_useful(contents):
        advice = "Do not rely on the saved model: it does not clearly beat the cohort's overall risk."
        advice += " Try --model auto." if contents.trial.design.model == "splines" else ""
    elif verdict in (("better", "shrinkage_helps") if is_cox else ("cox_better",)):
        advice = "The saved model is not the best here."
    else:
        advice = recommend_use(contents.main_horizon.scores)
    return f"{advice} {against}"


def recommend_use(scores: Performance) -> str:
    """For a model that beats Kaplan-Meier. That gain alone shows neither discrimination nor calibration."""
    concordance = scores["uno_c"]
    is_miscalibrated = bool(calibration_fault(scores))
    if (concordance.value or 0) >= _MIN_CONCORDANCE and (concordance.low is None or concordance.low > 0.5):
        if is_miscalibrated:
            return "Use the saved model to rank patients, but do not take its risks as they stand."
        return "Use the saved model."
    estimate = "" if concordance.value is None else f" (C {_with_limits(concordance)})"
    return (
        "The saved model is of limited use: it beats the cohort's overall risk, but is not shown to rank "
        f"patients well{estimate}.{' Do not take its risks as they stand.' if is_miscalibrated else ''}"
    )


def _who(contents: Contents) -> str:
    cohort, counts = contents.cohort, status_counts(contents.cohort.outcomes)
    text = f"{len(cohort.outcomes):,} rows, {counts['event']} events"
    if "competing event" in counts:
        text += f" and {counts['competing event']} competing events"
    if cohort.groups is not None:
        text += f", in {units_of(cohort).max() + 1:,} groups"
    if median := median_follow_up(cohort.outcomes):
        text += f", with a median follow-up of {number(median)} {contents.time_unit}".rstrip()
    is_unclear = cohort.record.reading and not contents.time_unit
    text += f". Times are in the unit of the column {contents.time_label!r}." if is_unclear else "."
    if any(map(is_small, cohort.record.excluded.values())):
        return f"{text} Some rows were excluded."
    return text + (f" Another {cohort.dropped:,} rows were excluded." if cohort.dropped else "")


def event_in_words(contents: Contents) -> str:
    reading = contents.cohort.record.reading
    if "event" not in reading:
        return "the event"
    return f"the event ({reading['event']} is {in_words(reading.get('event_values') or ['1'], 'or')})"


def _what(contents: Contents) -> str:
    names, outcomes = [column.name for column in contents.cohort.features.columns], contents.cohort.outcomes
    features = (
        in_words(names) if len(names) <= _MOST_NAMED else f"{len(names):,} features: {listing(names, 4)}"
    )
    text = f"The risk of {event_in_words(contents)} by {contents.when(*contents.trial.horizons)}"
    if outcomes.competing is not None:
        text += ", allowing for competing events"
    if contents.saved.origin:
        text += f", for a patient who is free of events at {contents.when(contents.saved.origin)}"
    return f"{text}, from {features}. The model is {model_in_words(contents.saved.label)}."


def _with_limits(measured: Measured, form: str = "z.2f") -> str:
    text = format(measured.value, form)
    return (
        text
        if measured.low is None
        else f"{text}, 95% interval {measured.low:{form}} to {measured.high:{form}}"
    )


def _how_well(contents: Contents) -> str:
    horizon = contents.main_horizon
    concordance = horizon.scores["uno_c"]
    if concordance.value is None:
        return f"It cannot be measured: {concordance.reason}."
    text = (
        f"On patients it had not seen, up to {contents.when(horizon.time)}, it gave the higher risk to the "
        f"one who had the event first in {concordance.value:.0%} of pairs (C {_with_limits(concordance)}). "
        "Chance gives 50%."
    )
    if concordance.low is not None and concordance.low > 0.5 and not _is_useful(contents):
        text += " But its risks are not clearly nearer the truth than the overall risk is."
    return text


def _is_useful(contents: Contents) -> bool:
    return contents.findings.beats(AUDITED, KAPLAN_MEIER)


def _probabilities(contents: Contents) -> str:
    horizon = contents.main_horizon
    scores = horizon.scores
    observed, ratio, slope = scores["observed"], scores["observed_expected"], scores["calibration_slope"]
    if ratio.value is None:
        return f"They cannot be checked: {ratio.reason}."
    share = ".1%" if observed.value and observed.value < 0.1 else ".0%"
    facts = (
        f"By {contents.when(horizon.time)} it predicted {scores['predicted'].value:{share}} on average, "
        f"and {observed.value:{share}} had the event"
    )
    facts += ", among the scored rows" if scores.left_out else ""
    if slope.value is None or not _is_useful(contents):
        return f"{facts}. Differences between patients' risks cannot be vouched for."
    return f"{calibration_reading(scores)} {facts} (calibration slope {_with_limits(slope)}; 1 is ideal)."


def calibration_fault(scores: Performance) -> str:
    """One that is both large and beyond noise, if there is one."""
    for name, (too_small, too_large) in _FAULTS.items():
        value, low, high = scores[name].value, scores[name].low, scores[name].high
        if value is not None and high is not None and value < _TRUSTED[0] and high < 1:
            return too_small
        if value is not None and low is not None and value > _TRUSTED[1] and low > 1:
            return too_large
    return ""


def calibration_reading(scores: Performance) -> str:
    limits = [limit for name in _FAULTS for limit in (scores[name].low, scores[name].high)]
    if all(limit is not None and _TRUSTED[0] <= limit <= _TRUSTED[1] for limit in limits):
        return "The risks agree well with what happened."
    return calibration_fault(scores) or "No large error in the risks is shown, but one cannot be ruled out."


def _before_use(contents: Contents) -> str:
    text = "All of this comes from one cohort. Check the model on patients from where it will be used."
    needed = contents.sample_size.needed
    if needed > len(contents.cohort.outcomes):
        text += f" The cohort is small for this many features: about {needed:,} rows are advised."
    return text
