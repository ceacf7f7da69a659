"""The page that `evaluate --out` writes."""

from collections.abc import Iterator
from pathlib import Path

from survdescent import __version__
from survdescent.audit.answer import calibration_reading
from survdescent.audit.case_mix import case_mix, case_mix_table, status_counts
from survdescent.audit.exhibits import Exhibit, with_interval
from survdescent.audit.outside_cohort import TITLES, OutsideValidation
from survdescent.audit.own_files import replacing_own_files
from survdescent.audit.small_counts import count
from survdescent.audit.validation_figures import calibration_figure
from survdescent.audit.validation_population import describe_population
from survdescent.audit.validation_sections import validation_sections
from survdescent.core.errors import InputError, listing
from survdescent.core.files import write_text
from survdescent.evaluation.uncertainty import Measured
from survdescent.evaluation.validation import AtHorizon
from survdescent.report import theme
from survdescent.report.document import (
    Beside,
    Box,
    Content,
    Facts,
    Items,
    Mono,
    Page,
    PageSection,
    Picture,
    Text,
)

_PAGE = "report.html"


def check_folder(folder: Path) -> None:
    """Before any work. Only an earlier validation is replaced."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out {folder} is a file. Name a folder.")
    page = folder / _PAGE
    if page.exists() and not (page.is_file() and _is_validation_page(page.read_bytes())):
        raise InputError(f"{page} is not a validation's page, so it is left alone. Choose another --out.")
    if (folder / "model/model.json").exists() and (folder / "answer.json").exists():
        raise InputError(f"{folder} holds an audit, which is left alone. Choose another --out.")


def _is_validation_page(html: bytes) -> bool:
    return any(f"<title>{title}".encode() in html for title in TITLES.values())


def write_outside_page(outside: OutsideValidation, file: Path, folder: Path) -> Path:
    validation, time_label = outside.validation, outside.cohort.record.time_label
    sections, exhibits = validation_sections(validation, time_label)
    mix = _case_mix(outside)
    sections.insert(0, PageSection("cohort", "Who was studied", [*mix.blocks(), *_reading(outside)]))
    sections.append(PageSection("methods", "Methods", _methods(outside)))
    page = Page(outside.title, _opening(outside, file, time_label), sections)
    try:
        with replacing_own_files(folder) as scratch:
            write_text(scratch / _PAGE, page.html())
            for exhibit in (mix, *exhibits):
                exhibit.write(scratch)
    except OSError as error:
        raise InputError(f"Could not write in {folder}: {error.strerror}.") from error
    return folder / _PAGE


def _opening(outside: OutsideValidation, file: Path, time_label: str) -> list[Content]:
    horizons, outcomes = outside.validation.horizons, outside.cohort.outcomes
    origin = outside.validation.origin
    drawn = [horizon for horizon in horizons if not isinstance(horizon.calibration, str)]
    shown = max(drawn or horizons, key=lambda horizon: horizon.time)
    tested = Text(
        f"The saved model ({outside.model.about['label']}) was tested on {count(len(outcomes))} rows of ",
        Mono(file.name),
        f", of which {status_counts(outcomes)['event']} had the event. Times are those of ",
        Mono(time_label),
        f", and risks are for patients free of events at time {origin:g}." if origin else ".",
        f" Another {count(outside.cohort.dropped)} rows are left out, for the reasons given below."
        if outside.cohort.dropped
        else "",
    )
    answer: list[Content] = [Box("answer", [tested, *map(Text, _findings(shown))])]
    if drawn:
        answer.append(
            Picture.of_svg(theme.as_svg(calibration_figure([shown])), "Observed against predicted risk")
        )
    warnings = list(_warnings(outside))
    return [*([Box("warning", [Items(warnings)])] if warnings else []), Beside(answer)]


def _findings(horizon: AtHorizon) -> Iterator[str]:
    """A verdict is given only where its interval supports it."""
    scores = horizon.scores
    observed, ratio, slope = scores["observed"], scores["observed_expected"], scores["calibration_slope"]
    if observed.value is None:
        yield f"Nothing can be said of its performance: {observed.reason}."
        return
    if scores.left_out:
        yield describe_population(horizon)
    if scores["uno_c"].value is not None:
        yield (
            f"Up to time {horizon.time:g}, it gave the higher risk to the patient who had the event first in "
            f"{_shown(scores['uno_c'], '.0%')} of pairs. Chance gives 50%."
        )
    facts = (
        f"By time {horizon.time:g} it predicted that {scores['predicted'].value:.1%}"
        f"{' of the scored rows' if scores.left_out else ''} would have the event, "
        f"and, allowing for censoring, {_shown(observed, '.1%')} did."
    )
    if ratio.value is not None and slope.value is not None:
        facts += f" The calibration slope is {_shown(slope, 'z.2f')}, where 1 is ideal."
        facts = f"{calibration_reading(scores)} {facts}"
    yield facts
    scaled = scores["scaled_brier"]
    if scaled.low is not None and scaled.high is not None:
        verdict = "better" if scaled.low > 0 else "worse" if scaled.high < 0 else "not clearly better"
        yield (
            f"Overall, its predictions are {verdict} than giving everyone this cohort's own risk: the scaled "
            f"Brier score is {_shown(scaled, 'z.2f')}. Ranges in brackets are 95% intervals."
        )


def _shown(measured: Measured, form: str) -> str:
    return with_interval(measured.value, measured.low, measured.high, form)  # type: ignore[arg-type]


def _warnings(outside: OutsideValidation) -> Iterator[str]:
    for check, fault in outside.cohort.record.accepted.items():
        yield f"The check {check} was passed by --accept: {fault.removesuffix('.')}."
    yield from outside.cautions


def _case_mix(outside: OutsideValidation) -> Exhibit:
    developed = outside.model.about.get("case_mix")
    mixes = ({"development cohort": developed} if developed else {}) | {
        "this cohort": case_mix(outside.cohort)
    }
    caption = "Differences between the cohorts change C and the AUC, even for a model that is right in both."
    if not developed:
        caption = "The model was saved without a description of its development cohort."
    return Exhibit("case_mix", "Case mix", caption, case_mix_table(mixes))


def _reading(outside: OutsideValidation) -> list[Content]:
    record = outside.cohort.record
    lines = [f"Left out: {count(rows)} rows had {reason}." for reason, rows in record.excluded.items()]
    lines += [f"{note.rstrip('.')} ({count(rows)} rows)." for note, rows in record.notes.items()]
    if outside.events_before_origin:
        lines.append(
            f"Not scored: {count(outside.events_before_origin)} events by time {outside.validation.origin:g}."
        )
    lines += [
        f"Not scored at time {horizon.time:g}: rows whose follow-up cannot reach it. See Performance."
        for horizon in outside.validation.horizons
        if horizon.scores.left_out
    ]
    return [Items(lines or ["Every row of the file was used."])]


def _methods(outside: OutsideValidation) -> list[Content]:
    competing = outside.cohort.outcomes.competing_events
    regression = "a weighted binomial regression of the status then" if competing else "a Cox regression"
    facts = {
        "Model": f"Used as saved, with nothing fitted again. Features: {listing(outside.model.features)}.",
        "Observed risk": f"{'Aalen and Johansen' if competing else 'Kaplan and Meier'}'s estimate"
        + (
            " within each censoring stratum, averaged over the scored rows. "
            if outside.yardstick.predictors
            else ". "
        )
        + outside.validation.weights,
        "Discrimination": "Uno's C over the events up to each time, and the cumulative/dynamic AUC.",
        "Calibration": f"At each time, {regression} on the complementary log-log of the predicted risk: a "
        "straight line for the slope, and a restricted cubic spline with three knots for the curve and its "
        "integrated index.",
        "Intervals": "From influence functions. That of observed over expected is no narrower than if the "
        "events were a Poisson count.",
    }
    return [
        Facts(facts),
        Text(f"Made with survdescent {__version__}. Counts under 5 are hidden.", style="aside"),
    ]
