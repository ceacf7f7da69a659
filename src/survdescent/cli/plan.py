"""`survdescent plan`: the cost of a run, before it starts."""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from survdescent.cli.init import CONFIG_FILE
from survdescent.core.errors import InputError

if TYPE_CHECKING:
    from survdescent.planning.plan import Plan


def plan(
    studies: Annotated[list[str] | None, typer.Argument(help="By default, those under `run`.")] = None,
    configfile: Annotated[Path | None, typer.Option(help="By default, config.yaml if it is here.")] = None,
    directory: Annotated[Path, typer.Option(help="Where the run's results/ is, or will be.")] = Path(),
) -> None:
    """Show networks, jobs, core-hours on this machine and disk, and how much is done."""
    from survdescent.config.settings import load_settings
    from survdescent.planning.plan import Plan

    configfile = configfile or (CONFIG_FILE if CONFIG_FILE.is_file() else None)
    settings = load_settings(
        (_read(configfile) if configfile else {}) | ({"run": studies} if studies else {})
    )
    if not settings.run:
        raise InputError("run = []: name at least one study.")
    folders = [Path(), *([configfile.absolute().parent] if configfile else [])]
    with TemporaryDirectory() as empty, chdir(directory if directory.is_dir() else empty):
        _show(Plan(settings, folders))


def _read(path: Path) -> dict[str, Any]:
    from survdescent.config.yaml_file import load_yaml_file

    values = load_yaml_file(path) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} must map keys to values. `survdescent init` writes an example.")
    return values


def _show(planned: "Plan") -> None:
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Column, Table

    from survdescent.planning.costs import estimate_cost, measure_time_factor

    time_factor = measure_time_factor(planned.studies.values())
    headers = ("networks", "trained", "jobs", "done", "likely", "at most", "left", "disk")
    numbers = (Column(header, justify="right", no_wrap=True) for header in headers)
    table = Table(Column("study", overflow="fold"), *numbers, box=None, pad_edge=False, collapse_padding=True)
    rows = {name: [study] for name, study in planned.studies.items()}
    if len(rows) > 1:
        rows["all together"] = list(planned.studies.values())
    for label, studies in rows.items():
        cost = estimate_cost(studies, time_factor)
        counts = (f"{n:,}" for n in (cost.network_count, cost.trained_count, cost.job_count, cost.done_count))
        hours = (
            f"{h:,.{0 if h >= 10 else 2}f}" for h in (cost.likely_hours, cost.max_hours, cost.remaining_hours)
        )
        table.add_row(label, *counts, *hours, decimal(cost.disk_bytes, precision=0))
    Console().print(table)
    print(
        "\n`likely`, `at most` and `left` are core-hours on this machine's CPU, scaled by a timing of the"
        "\ntrainer. `at most` counts every epoch; the others assume that a stopping rule ends training early."
    )
