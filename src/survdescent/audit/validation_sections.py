"""A validation as tables, figures and sections, for an audit's report and for `evaluate`'s alike."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from survdescent.audit.exhibits import Exhibit
from survdescent.audit.small_counts import hidden
from survdescent.audit.validation_figures import calibration_figure, decision_figure, incidence_figure
from survdescent.audit.validation_population import describe_population
from survdescent.evaluation.incidence import IncidenceCurves
from survdescent.evaluation.subgroups import POOLED
from survdescent.evaluation.validation import MEASURES, AtHorizon, Performance, Validation
from survdescent.report.document import Content, Facts, Folded, Items, PageSection, Text

_MEANINGS = {
    "observed_expected": "Observed risk over mean predicted risk. Over 1, the model predicts too few events.",
    "calibration_slope": "1 is right. Under 1, high risks are predicted too high and low risks too low.",
    "ici": "The mean distance between predicted and observed risk: 0.02 is two percentage points.",
    "uno_c": "Of two patients, how often the one who had the event first was given the higher risk. "
    "0.5 is chance.",
    "auc": "How often a patient with the event by that time was given a higher risk than one without it.",
    "brier": "The mean squared error of the predicted risks. Lower is better.",
    "scaled_brier": "The share of that error which the model saves, against giving everyone the observed "
    "risk. At 0 it adds nothing.",
}
_BY_LEVEL = ("observed_expected", "calibration_slope", "uno_c", "auc", "scaled_brier")


def validation_sections(
    validation: Validation, time_label: str = "time"
) -> tuple[list[PageSection], list[Exhibit]]:
    """The sections, and the exhibits within them. `time_label` is for the axis of time."""
    horizons, last = validation.horizons, max(validation.horizons, key=lambda horizon: horizon.time)
    table, levels = performance_exhibit(validation), _levels(validation)
    figures = [_calibration(horizons), _decision(horizons), _risk_groups(last, time_label)]
    calibration, decision, risk_groups = (
        [Text(f"Not drawn: {figure}.")] if isinstance(figure, str) else figure.blocks() for figure in figures
    )
    meanings = Facts({MEASURES[name]: meaning for name, meaning in _MEANINGS.items()})
    performance: list[Content] = [
        *table.blocks(),
        *_listed(
            [
                *filter(None, map(describe_population, horizons)),
                *(line for h in horizons for line in _reasons(h.scores, h.time)),
            ]
        ),
        Folded("What these measures mean", [meanings], open=True),
    ]
    sections = [
        PageSection("performance", "Performance", performance),
        PageSection("calibration", "Calibration", calibration),
        PageSection("risk-groups", "Risk groups", risk_groups),
        PageSection("decisions", "Net benefit", decision),
    ]
    if levels is not None:
        reasons = [
            f"{level}: {line}"
            for horizon in horizons
            for level, scores in horizon.levels.items()
            for line in _reasons(scores, horizon.time, _BY_LEVEL)
        ]
        sections.append(PageSection("subgroups", levels.title, [*levels.blocks(), *_listed(reasons)]))
    return sections, [exhibit for exhibit in (table, *figures, levels) if isinstance(exhibit, Exhibit)]


def performance_exhibit(validation: Validation) -> Exhibit:
    table = pd.DataFrame({"measure": MEASURES.values()})
    for horizon in validation.horizons:
        values = [_with_limits(f"by time {horizon.time:.10g}", horizon.scores, name) for name in MEASURES]
        table = table.join(pd.DataFrame(values, dtype=float))
    caption = "With 95% intervals" + (", which allow for groups. " if validation.grouped else ". ")
    if validation.origin:
        caption += f"Risks are for patients who are free of events at time {validation.origin:g}. "
    if validation.yardstick.outcomes.competing_events:
        caption += "A patient with a competing event counts as not having the event of interest. "
    return Exhibit("performance", "Performance", caption + validation.weights, table)


def _with_limits(heading: str, scores: Performance, name: str) -> dict[str, float | None]:
    measured = scores[name]
    return {heading: measured.value, f"{heading}_low": measured.low, f"{heading}_high": measured.high}


def _reasons(scores: Performance, time: float, names: Sequence[str] = tuple(MEASURES)) -> Iterator[str]:
    """One line for all the measures that lack a value for the same reason."""
    by_reason: dict[str, list[str]] = {}
    for name in names:
        if reason := scores[name].reason:
            by_reason.setdefault(reason, []).append(MEASURES[name])
    for reason, labels in by_reason.items():
        which = "the empty cells" if len(labels) > 4 else ", ".join(labels)
        yield f"No value at time {time:g} for {which}: {reason}."


def _listed(lines: list[str]) -> list[Content]:
    return [Items(lines)] if lines else []


def _calibration(horizons: Sequence[AtHorizon]) -> Exhibit | str:
    curves = {h.time: h.calibration for h in horizons if not isinstance(h.calibration, str)}
    if not curves:
        return str(horizons[-1].calibration)
    table = pd.concat(
        pd.DataFrame(
            {"time": time, "predicted": c.predicted, "observed": c.observed}
            | {"observed_low": c.low, "observed_high": c.high}
        )
        for time, c in curves.items()
    )
    caption = """Where the curve lies above the diagonal, the model predicts too little risk; below it, too
        much. The curve is a spline through the middle 98% of predictions, whose spread is shown in grey."""
    return Exhibit(
        "calibration", "Observed against predicted risk", caption, table, calibration_figure(horizons)
    )


def _decision(horizons: Sequence[AtHorizon]) -> Exhibit | str:
    curves = {h.time: h.decision for h in horizons if not isinstance(h.decision, str)}
    if not curves:
        return str(horizons[-1].decision)
    table = pd.concat(
        pd.DataFrame({"time": time, "threshold": c.thresholds, "model": c.model, "treat_all": c.everyone})
        for time, c in curves.items()
    )
    caption = """Net benefit is the share of patients who are rightly treated, less those treated needlessly,
        who count by the odds of the threshold. The model helps at thresholds where its curve is above both
        of the others."""
    return Exhibit("decision_curve", "Decision curve", caption, table, decision_figure(horizons))


def _risk_groups(horizon: AtHorizon, time_label: str) -> Exhibit | str:
    if isinstance(groups := horizon.risk_groups, str):
        return groups
    middle = {2: [], 3: ["Middle"], 4: ["Lower", "Higher"]}[len(groups.predicted)]
    names = ["Lowest", *middle, "Highest"]
    labels = [f"{name} ({risk:.0%})" for name, risk in zip(names, groups.predicted, strict=True)]
    caption = f"""Patients in {len(names)} groups by their predicted risk at time {horizon.time:g}, with each
        group's mean prediction in brackets."""
    return incidence_exhibit(
        "risk_groups", "Events by risk group", caption, groups.curves, labels, time_label
    )


def incidence_exhibit(
    name: str, title: str, caption: str, curves: IncidenceCurves, labels: Sequence[str], time_label: str
) -> Exhibit:
    """A curve for each of `labels`. The `caption` gains a sentence on how they were estimated."""
    competing = any(outcomes.competing_events for outcomes in curves.outcomes)
    caption += " Aalen-Johansen estimates" if competing else " Kaplan-Meier estimates"
    caption += ", with 95% intervals"
    caption += f", for patients free of events at time {curves.times[0]:g}." if curves.times[0] else "."
    caption += " A number at risk is left blank where it would give away a count under 5."
    at = np.searchsorted(curves.times, curves.band_times)
    table = pd.concat(
        pd.DataFrame(
            {"group": label, "time": curves.band_times, "risk": curves.incidence[index, at]}
            | {"risk_low": curves.low[index], "risk_high": curves.high[index]}
        )
        for index, label in enumerate(labels)
    )
    return Exhibit(name, title, caption, table, incidence_figure(curves, labels, time_label))


def _levels(validation: Validation) -> Exhibit | None:
    rows = []
    for horizon in validation.horizons:
        sizes = _level_sizes(horizon)
        events = _parts_of(horizon.scores.events, [scores.events for scores in horizon.levels.values()])
        for place, (level, scores) in enumerate(horizon.levels.items()):
            row: dict[str, Any] = {"time": f"{horizon.time:g}", "level": level}
            row |= {"rows": sizes[place], "events": events[place]}
            for name in _BY_LEVEL:
                row |= _with_limits(MEASURES[name], scores, name)
            rows.append(row)
    if not rows:
        return None
    caption = """Each level is validated by itself, with 95% intervals. C and the AUC are often lower within a
        level than overall, since its patients are more alike."""
    return Exhibit("subgroups", f"Performance by {validation.by}", caption, pd.DataFrame(rows), form="z.2f")


def _level_sizes(horizon: AtHorizon) -> list[str]:
    """Where small levels are pooled or left out, exact sizes beside the case mix would give theirs away."""
    whole, levels = horizon.scores, horizon.levels.values()
    in_levels = sum(scores.rows + scores.left_out for scores in levels)
    if POOLED in horizon.levels or in_levels < whole.rows + whole.left_out:
        return [f"about {round(scores.rows, -1):,}" for scores in levels]
    return _parts_of(whole.rows, [scores.rows for scores in levels])


def _parts_of(total: int, parts: list[int]) -> list[str]:
    """What belongs to no level that is shown could be found by subtraction, so it is hidden with them."""
    return hidden([*parts, max(total - sum(parts), 0)])
