"""`survdescent export`: a study's predictions and kept networks, for use elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from survdescent.cli import options
from survdescent.cli.terminal import printable, tell
from survdescent.core.errors import InputError


def export(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that holds results/.")],
    study: Annotated[str, typer.Option("--study", metavar="NAME", help="A finished study.")],
    out: Annotated[Path, typer.Option("--out", metavar="FOLDER", help="Where to write.")],
    times: options.Times = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
) -> None:
    """Write a study's predictions for each row of its cohorts, and its kept networks as saved models."""
    from survdescent.analysis.stored_fits import StoredStudy
    from survdescent.report.export import MODEL_LIST, PREDICTIONS, Export

    for path in (out / PREDICTIONS, out / MODEL_LIST):
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists. Choose another --out, or replace it with --overwrite.")
    exported = Export(StoredStudy(directory, study), out, options.split_times(times))
    exported.write()
    for note in sorted(exported.study.left_out):
        tell(note)
    print(printable(f"{exported.rows_written:,} predictions: {out / PREDICTIONS}"))
    if exported.models:
        print(printable(f"{len(exported.models):,} saved models, listed in {out / MODEL_LIST}"))
    else:
        print("No saved models. A study keeps its networks with `keep_weights: true`.")
