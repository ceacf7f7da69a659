"""What `survdescent inspect` found, laid out for a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from survdescent.cli.terminal import printable
from survdescent.core.errors import counted, listing

_SHOWN_LEVELS = 5
_SHOWN_ROWS = 100
_MAX_LEVEL_LENGTH = 80


def show(summary: dict[str, Any]) -> None:
    console = Console(highlight=False)

    def literal(text: str, style: str = "") -> Text:
        """The user's text, with no markup or terminal escape left active."""
        return Text(printable(text), style)

    def section(title: str, rows: Sequence[Sequence[str]], style: str = "bold") -> None:
        if not rows:
            return
        grid = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        for position in range(len(rows[0])):
            grid.add_column(style="" if position else "cyan", overflow="fold")
        for row in rows[:_SHOWN_ROWS]:
            grid.add_row(*map(literal, row))
        console.print(literal(title, style))
        console.print(grid)
        if len(rows) > _SHOWN_ROWS:
            console.print(f"  and {len(rows) - _SHOWN_ROWS:,} more, which --json lists")
        console.print()

    console.print(literal(summary["file"], "bold"), soft_wrap=True)
    console.print(literal(f"Read as {'; '.join(summary['read_as'])}.", "dim"), end="\n\n")
    if "rows" not in summary:
        section("Found", [("Columns", listing(summary["columns"], _SHOWN_ROWS))])
        return
    section("Outcome", _outcome_rows(summary))
    if "features" not in summary:
        return
    features = [
        (
            feature["name"],
            feature["kind"],
            _feature_values(feature),
            f"{feature['missing']:,} missing" if feature["missing"] else "",
        )
        for feature in summary["features"]
    ]
    section(f"{'Suggested features' if summary['suggested'] else 'Features'} ({len(features):,})", features)
    section("Set aside", list(summary["set_aside"].items()))
    section("Notes", [(counted(rows, "row"), note) for note, rows in summary["notes"].items()])
    section("Accepted", list(summary["warnings"].items()), "bold yellow")
    if summary["command"]:
        console.print("Keep only features that were known when follow-up began, then run:", style="bold")
        console.print(literal(summary["command"]), soft_wrap=True)


def _outcome_rows(summary: dict[str, Any]) -> list[tuple[str, str]]:
    def with_role(role: str, count: int) -> str:
        own = [value for value in summary["event"]["values"] if value["role"] == role]
        values = listing([f"{value['value']} ({value['rows']:,})" for value in own], _SHOWN_LEVELS)
        return f"{count:,}, where {summary['event']['column']} is {values}" if own else "0"

    def times(key: str) -> str:
        return summary[key] and f"{summary[key]['column']}: {_range(summary[key])}"

    rows = {
        "Rows used": f"{summary['rows']:,}",
        "Events": with_role("event", summary["events"]),
        "Competing": summary["competing"] and with_role("competing", summary["competing"]),
        "Censored": with_role("censored", summary["censored"]),
        "Dropped": "; ".join(f"{rows:,} with {why}" for why, rows in summary["excluded"].items()) or "0",
        "Time": times("time"),
        "Entry": times("entry"),
        "Groups": summary.get("groups") and f"{summary['groups']:,}",
    }
    return [(title, text) for title, text in rows.items() if text]


def _feature_values(feature: dict[str, Any]) -> str:
    if "levels" not in feature:
        return _range(feature)
    levels = [
        f"{level:.{_MAX_LEVEL_LENGTH}}..." if level[_MAX_LEVEL_LENGTH:] else level
        for level in feature["levels"]
    ]
    return listing(levels, _SHOWN_LEVELS)


def _range(spread: dict[str, float]) -> str:
    return f"{spread['min']:.5g} to {spread['max']:.5g}, median {spread['median']:.5g}"
