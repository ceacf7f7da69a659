"""`survdescent audit`: from a cohort file to a report and a saved model."""

import json
import os
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from survdescent.cli import options
from survdescent.cli.terminal import printable, tell
from survdescent.cli.workflow import run_snakemake
from survdescent.core.errors import InputError

_STUDY, _DATASET = "audit", "cohort"
_MOST_CORES = 8  # unless asked for: each job holds its own copy of the data

Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder to work in. A rerun resumes.")]
Model = Annotated[
    Literal["auto", "cox", "splines", "blend"], typer.Option("--model", help="What is saved and described.")
]
References = Annotated[
    list[str] | None,
    typer.Option("--reference", metavar="FEATURE=LEVEL", help="The level to compare with. Repeatable."),
]
Splits = Annotated[
    int | None,
    typer.Option("--splits", min=2, max=1000, help="Folds. Default: 5, or 3 for large cohorts."),
]
Cores = Annotated[int | None, typer.Option("--cores", min=1, help=f"Default: all, up to {_MOST_CORES}.")]
KaplanMeierWeights = Annotated[
    bool,
    typer.Option(
        "--kaplan-meier-weights",
        help="Score every row with one censoring curve, even where a feature predicts censoring.",
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a different audit in that folder.")]


@options.with_reading_options()
def audit(
    file: options.CohortFile,
    reading: dict[str, Any],
    out: Out,
    times: options.Times = None,
    model: Model = "auto",
    references: References = None,
    splits: Splits = None,
    kaplan_meier_weights: KaplanMeierWeights = False,
    cores: Cores = None,
    overwrite: Overwrite = False,
) -> None:
    """Fit a model to a cohort, test it on every row beside its rivals, and write a report."""
    from survdescent.audit.own_files import is_incomplete
    from survdescent.cli import audit_folder

    if not reading.get("features"):
        raise InputError("Name the predictors with --features A,B. `survdescent inspect` suggests some.")
    if not file.is_file():
        raise InputError(f"{file}: no such file.")
    dataset = {"path": str(file.absolute()), "label": printable(file.name), **reading}
    asked: dict[str, Any] = {"times": options.split_times(times)}
    asked |= {"model": model} if model != "auto" else {}
    asked |= {"reference": _reference_levels(references, reading["features"])} if references else {}
    asked |= {"kaplan_meier_weights": True} if kaplan_meier_weights else {}
    study = {"datasets": [_DATASET], "audit": asked} | ({"seeds": splits} if splits else {})
    config = {"run": [_STUDY], "datasets": {_DATASET: dataset}, "studies": {_STUDY: study}}
    out = out.absolute()
    steps, checksum, summary = _planned(config)  # refuses a bad file before anything is written
    report = out / steps[-1]
    with audit_folder.held(out):
        audit_folder.write_config(out, config, report.parent, checksum, overwrite)
        tell(summary)
        flags = ["--cores", str(cores or min(os.cpu_count() or 1, _MOST_CORES)), "--quiet", "all"]
        flags += ["--forcerun", "audit_report"] if is_incomplete(report.parent) else []
        with _progress([out / output for output in steps]):
            failed = run_snakemake([*audit_folder.workflow_options(out), *flags])
    if failed:
        raise InputError(
            "The audit stopped, for the cause given above. The same command resumes it, "
            f"and this one shows each step: {audit_folder.run_command(out)}"
        )
    _conclude(report)


def _reference_levels(written: list[str], features: list[str]) -> dict[str, str]:
    """A feature's name and a level may each hold an `=`, so the names say where to cut."""
    levels = {}
    for pair in written:
        name = max((name for name in features if pair.startswith(f"{name}=")), key=len, default=None)
        if name is None:
            raise InputError(f"--reference {pair!r}: give FEATURE=LEVEL, with one of the --features.")
        levels[name] = pair.removeprefix(f"{name}=")
    return levels


def _planned(config: dict[str, Any]) -> tuple[list[str], str, str]:
    """Each job's output with the report last, the file's checksum, and its counts. The rows are let go."""
    from survdescent.config.settings import load_settings
    from survdescent.planning.plan import Plan

    plan = Plan(load_settings(config))
    source = plan.datasets[_DATASET]
    assert source.cohort is not None
    outcomes, dropped = source.cohort.outcomes, source.cohort.dropped
    competing = "" if outcomes.competing is None else f", {outcomes.competing_events:,} competing events"
    summary = f"{len(outcomes):,} rows, {outcomes.events:,} events{competing}, {dropped:,} dropped."
    return list(plan.studies[_STUDY].estimate_jobs()), source.checksum, summary


@contextmanager
def _progress(outputs: list[Path]) -> Iterator[None]:
    """A line for about every tenth of the steps."""
    finished, total = threading.Event(), len(outputs)

    def watch() -> None:
        said = 0
        while not finished.wait(2):
            done = sum(output.exists() for output in outputs)
            if said + total / 10 <= done < total:
                tell(f"{done} of {total} steps done")
                said = done

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _conclude(report: Path) -> None:
    answer = json.loads(report.with_name("answer.json").read_bytes())
    paragraphs = [f"Warning: {warning}" for warning in answer["warnings"]]
    paragraphs += [answer["headline"], *(f"{topic}: {text}" for topic, text in answer["points"].items())]
    for paragraph in paragraphs:
        print(f"\n{textwrap.fill(printable(paragraph), 100)}")
    print(f"\nReport: {printable(str(report))}\nModel:  {printable(str(report.with_name('model')))}")
