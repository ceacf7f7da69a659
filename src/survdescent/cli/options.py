"""Arguments and options that several commands share."""

import csv
import functools
import inspect
import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from survdescent.core.errors import InputError

_LIST_HELP = "Separate names with commas; put one that holds a comma in double quotes."

# The reader checks the path, so that every fault of a file is reported in the same way.
CohortFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", readable=False, help="Delimited text, a workbook, Parquet, Stata, SPSS or SAS."
    ),
]
Times = Annotated[
    str | None, typer.Option("--times", metavar="12,60", help="Horizons, in the unit of the time column.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of the summary.")]

# By the key of a config file's dataset: the option, the name of its value, and its help.
READING_OPTIONS = {
    "time": ("--time", "COLUMN", "The follow-up time, or with --start the date on which it ended."),
    "event": ("--event", "COLUMN", "The status at that time."),
    "event_values": ("--event-value", "VALUE", "A status that means the event. Not needed for plain 0/1."),
    "competing_values": ("--competing-value", "VALUE", "A status that rules the event out."),
    "censored_values": ("--censored-value", "VALUE", "A status that means that nothing had happened yet."),
    "entry": ("--entry", "COLUMN", "When a subject came under observation, on the scale of --time."),
    "start": ("--start", "COLUMN", "The origin, where --time is a date. Durations are then in days."),
    "censor_time": ("--censor-time", "COLUMN", "The time of rows without an event, if it is kept apart."),
    "date_order": ("--date-order", "dmy|mdy", "Whether 01/02/2020 starts with its day or its month."),
    "missing": ("--missing", "[COLUMN=]VALUE", "A code that means no value."),
    "accept": ("--accept", "CHECK", "The file is right as it is: pass the check that a refusal named."),
    "features": ("--features", "A,B", f"The predictors. {_LIST_HELP}"),
    "categorical": ("--categorical", "A,B", "Features whose numbers are codes for categories."),
    "where": ("--where", "COLUMN=VALUE", "Keep only the rows with this value, such as one endpoint's."),
    "subject": ("--subject", "COLUMN", "Reduce each subject's rows to the first features and last outcome."),
    "group": ("--group", "COLUMN", "A cluster, such as a site or a pair of eyes, that stays in one split."),
    "by": ("--by", "COLUMN", "Also show performance within the levels of this column."),
}
NAME_LISTS = ("features", "categorical")
_REPEATABLE = ("event_values", "competing_values", "censored_values", "missing", "accept", "where")

Command = Callable[..., None]


def with_reading_options(*, saved_model: bool = False) -> Callable[[Command], Command]:
    """Give a command the options above in place of its parameter `reading`.

    That parameter gets a dict of the options that were given, under their keys in a config file.
    A saved model knows its features and its outcome's columns, so its commands need none of them.
    """
    keys = [key for key in READING_OPTIONS if not (saved_model and key in NAME_LISTS)]
    added = [_parameter(key, required=not saved_model and key in ("time", "event")) for key in keys]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def collect(**arguments: Any) -> None:
            given = {key: value for key in keys if (value := arguments.pop(key)) not in (None, [])}
            lists = {key: split_names(given[key]) for key in NAME_LISTS if key in given}
            command(reading=given | lists, **arguments)

        parameters: list[inspect.Parameter] = []
        for own in inspect.signature(command).parameters.values():
            parameters += added if own.name == "reading" else [own.replace(kind=own.KEYWORD_ONLY)]
        collect.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return collect

    return decorate


def _parameter(key: str, required: bool) -> inspect.Parameter:
    flag, metavar, text = READING_OPTIONS[key]
    option = typer.Option(flag, metavar=metavar, help=f"{text} Repeatable." if key in _REPEATABLE else text)
    kind: Any = list[str] | None if key in (*_REPEATABLE, *NAME_LISTS) else str | None
    default = inspect.Parameter.empty if required else None
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def split_names(lists: Iterable[str] | None) -> list[str]:
    """The names in a repeatable `A,B` option. Each use is one CSV row: `age,"weight, kg"`."""
    names: list[str] = []
    for written in lists or ():
        try:
            for row in csv.reader(io.StringIO(written, newline=None), skipinitialspace=True, strict=True):
                names += filter(None, map(str.strip, row))
        except csv.Error as error:
            raise InputError(f"The list {written!r} has a misplaced quotation mark. {_LIST_HELP}") from error
    return names


def split_times(written: str | None) -> list[float]:
    try:
        return list(dict.fromkeys(map(float, written.split(",")))) if written is not None else []
    except ValueError:
        raise InputError(f"--times {written!r}: give numbers separated by commas, such as 12,60.") from None


def join_names(names: Iterable[str]) -> str:
    """The `A,B` list that `split_names` reads back as `names`."""
    row = io.StringIO()
    csv.writer(row).writerow(names)
    return row.getvalue().removesuffix("\r\n")
