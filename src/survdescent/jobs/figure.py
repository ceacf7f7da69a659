"""Draw one figure, and write the table behind it."""

from importlib import import_module
from pathlib import Path

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.core.errors import Undefined
from survdescent.core.registry import FIGURES
from survdescent.report.theme import nothing_to_show, save
from survdescent.report.writing import write_caption, write_csv


def run(output: Path, metrics: str, name: str) -> None:
    results = Results(Path(metrics).parent)
    try:
        figure, table = FIGURES[name].load()(results)
    except Undefined as reason:
        figure, table = nothing_to_show(str(reason)), pd.DataFrame({"nothing_to_show": [str(reason)]})
    study_directory = output.parents[1]
    write_csv(study_directory / f"tables/{name}.csv", table)
    write_caption(study_directory, name, import_module(FIGURES[name].module))
    save(figure, output)
