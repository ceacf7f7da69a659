"""`survdescent predict` and `survdescent evaluate`: a saved model on other rows."""

import json
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from survdescent import load
from survdescent.cli import options
from survdescent.cli.audit import KaplanMeierWeights
from survdescent.cli.terminal import printable, tell
from survdescent.core.errors import InputError

if TYPE_CHECKING:
    from survdescent.audit.outside_cohort import OutsideValidation
    from survdescent.audit.outside_rows import ValidationCohort
    from survdescent.data.reading import Reading
    from survdescent.estimators.base import Estimator
    from survdescent.evaluation.validation import Performance

_LINE_WIDTH = 100

Model = Annotated[
    Path, typer.Argument(metavar="MODEL", readable=False, help="An audit's results/audit/model folder.")
]
Identifier = Annotated[str | None, typer.Option("--id", metavar="COLUMN", help="A column to carry through.")]
MissingCodes = Annotated[
    list[str] | None,
    typer.Option(
        "--missing", metavar="[COLUMN=]VALUE", help="A further code that means no value. Repeatable."
    ),
]
EntryColumn = Annotated[
    str | None,
    typer.Option(
        "--entry",
        metavar="COLUMN",
        help="Condition on no event by this time. Default: the model's entry column.",
    ),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None,
    typer.Option("--date-order", help="The order of day and month in entry dates."),
]
AcceptedCheck = Annotated[
    Literal["unseen_level"] | None,
    typer.Option("--accept", help="Treat a level that the model has not seen as missing."),
]
PageFolder = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="Write report.html there, with tables and figures."),
]


def predict(
    model: Model,
    file: options.CohortFile,
    times: options.Times = None,
    identifier: Identifier = None,
    missing: MissingCodes = None,
    entry: EntryColumn = None,
    date_order: DateOrder = None,
    accept: AcceptedCheck = None,
) -> None:
    """Print each row's survival at these times, its risk score and a note, as CSV."""
    import numpy as np

    from survdescent.audit.outside_cohort import chunks
    from survdescent.data.entry_times import read_entries
    from survdescent.data.new_rows import read_new_rows
    from survdescent.estimators.prediction_table import build_prediction_table, get_result_names
    from survdescent.report.writing import csv_text

    saved = load(model)
    at = np.array(_horizons(saved, options.split_times(times) or saved.about.get("times", [])))
    if not at.size:
        raise InputError(f"{model} was saved without horizons. Give some with --times.")
    entry_name = saved.entry_reading.entry if entry is None else entry
    reading = _reading(saved, {"missing": missing or [], "entry": entry_name, "date_order": date_order})
    table = read_new_rows(file, reading)
    if entry:
        table.find(entry)  # raises if the column is absent
    if identifier and table.find(identifier) in (*get_result_names(saved, at), "note"):
        raise InputError(
            f"{table.source}: the identifier {identifier!r} has the name of a result. Rename it."
        )
    features = saved.features_of(table)
    entries = read_entries(table, reading)
    identifiers = table.cells(identifier) if identifier else None
    unpredicted_count = noted_count = 0
    for rows in chunks(len(table)):
        frame = build_prediction_table(
            saved, features.take(rows), at, None if entries is None else entries[rows], accept is not None
        )
        unpredicted_count += frame["risk"].isna().sum()
        noted_count += (frame["risk"].notna() & (frame["note"] != "")).sum()
        if identifier and identifiers is not None:
            frame.insert(0, table.find(identifier), identifiers[rows].to_pylist())
        header = csv_text(frame.head(0)) if rows.start else ""
        sys.stdout.buffer.write(csv_text(frame).removeprefix(header).encode())
    for row_count, problem in (
        (unpredicted_count, "no prediction"),
        (noted_count, "a prediction with a caveat"),
    ):
        if row_count:
            tell(f"Warning: {row_count:,} of {len(table):,} rows have {problem}. The column 'note' says why.")
    if entries is not None:
        tell(f"Each prediction is conditional on no event by the row's {entry_name!r}.")
    elif entry_name or saved.origin:
        tell(
            f"These predictions are for subjects who are free of events at time {saved.origin:g}. "
            "Name a column of later entry times with --entry."
        )


@options.with_reading_options(saved_model=True)
def evaluate(
    model: Model,
    file: options.CohortFile,
    reading: dict[str, Any],
    times: options.Times = None,
    one_curve: KaplanMeierWeights = False,
    out: PageFolder = None,
    as_json: options.AsJson = False,
) -> None:
    """Validate a saved model on another cohort. The outcome is read as in the audit, unless options say."""
    from survdescent.audit.outside_cohort import validate_outside

    saved = load(model)
    at = _horizons(saved, options.split_times(times))
    if out:
        # Only a page needs the plotting libraries, which are slow to load.
        from survdescent.audit.outside_page import check_folder, write_outside_page

        check_folder(out)
    outside = validate_outside(saved, _read_cohort(saved, file, reading), at, one_curve)
    page = write_outside_page(outside, file, out) if out else None
    text = "\n".join(map(printable, _summary(outside)))
    print(json.dumps(outside.to_json(), indent=2) if as_json else text)
    for caution in outside.cautions:
        tell(f"Warning: {caution}")
    if page:
        tell(f"Report: {page}")


def _horizons(saved: "Estimator", times: list[float]) -> list[float]:
    from survdescent.core.time_grid import LEAST_AT_HORIZON, checked_times

    for time in checked_times(times, saved.follow_up) if times else ():
        if time > saved.last_horizon:
            raise InputError(
                f"Fewer than {LEAST_AT_HORIZON} of the model's subjects were followed to time {time:g}. "
                f"Give times up to {saved.last_horizon:.10g}."
            )
        if time < saved.origin:
            raise InputError(
                f"The model's subjects entered late, so it predicts from time {saved.origin:g} on."
            )
    return times


def _reading(saved: "Estimator", given: dict[str, Any]) -> "Reading":
    return replace(saved.entry_reading, features=saved.features).for_another_file(given)


def _read_cohort(saved: "Estimator", file: Path, given: dict[str, Any]) -> "ValidationCohort":
    import pyarrow

    from survdescent.audit.outside_rows import OUTSIDE_CHECKS, prepare_validation_cohort
    from survdescent.data.new_rows import read_new_outcomes

    accept = given.get("accept", [])
    reading = _reading(saved, given | {"accept": [check for check in accept if check not in OUTSIDE_CHECKS]})
    if not reading.time or not reading.event:
        raise InputError("The model was not fitted on a file, so name the outcome with --time and --event.")
    table, cohort = read_new_outcomes(file, reading)
    prepared = prepare_validation_cohort(saved, table, cohort, accept)
    # A large file's text would otherwise stay in memory beside the validation's arrays.
    del table
    pyarrow.default_memory_pool().release_unused()
    return prepared


def _summary(outside: "OutsideValidation") -> Iterator[str]:
    from survdescent.audit.validation_population import describe_population

    summary, record = outside.to_json(), outside.cohort.record
    yield outside.title
    yield "{model} on {rows:,} rows with {events:,} events ({dropped:,} dropped)".format(**summary)
    yield from (f"  Dropped: {rows:,} rows had {reason}." for reason, rows in record.excluded.items())
    yield from (f"  {note.rstrip('.')} ({rows:,} rows)." for note, rows in record.notes.items())
    if later := outside.events_after_follow_up:
        yield f"  {later:,} more events came after the model's follow-up ends, and are not scored."
    if outside.validation.origin:
        yield f"  Risks are for subjects who are free of events at time {outside.validation.origin:g}."
    if outside.events_before_origin:
        yield f"  {outside.events_before_origin:,} events came by that time, and are not scored."
    yield f"  {outside.validation.weights}"
    for horizon in outside.validation.horizons:
        yield from _measures(f"By time {horizon.time:g}", horizon.scores, describe_population(horizon, ".3f"))
        for level, scores in horizon.levels.items():
            yield from _measures(
                f"By time {horizon.time:g}, where {outside.validation.by} is {level}", scores
            )
    grid = summary["grid"]
    span = f", time {grid['first']:.4g} to {grid['last']:.4g}" if grid else ""
    labels = {"harrell_c": "Harrell's C", "ibs": f"IBS{span}", "kaplan_meier_ibs": "IBS without any feature"}
    yield from ("", f"Up to time {min(outside.model.follow_up, outside.cohort.outcomes.time.max()):.4g}")
    for name, value in outside.overall.items():
        yield f"  {labels[name]:<32}{f'none: {value}' if isinstance(value, str) else f'{value:.4f}'}"
    if outside.is_ibs_restricted:
        yield "  Harrell's C is of all rows. At each time, the IBS is of those whose follow-up can reach it."


def _measures(heading: str, scores: "Performance", population: str = "") -> Iterator[str]:
    from survdescent.evaluation.validation import MEASURES

    total = f" of {scores.rows + scores.left_out:,}" if scores.left_out else ""
    yield from ("", f"{heading}: {scores.events:,} events in {scores.rows:,}{total} rows")
    yield from textwrap.wrap(
        population, _LINE_WIDTH, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False
    )
    for name, label in MEASURES.items():
        one = scores[name]
        interval = "" if one.low is None else f" ({one.low:z.4f} to {one.high:z.4f})"
        yield f"  {label:<32}" + (f"none: {one.reason}" if one.reason else f"{one.value:z.4f}{interval}")
