"""Write one table as CSV and LaTeX."""

from importlib import import_module
from pathlib import Path

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.core.errors import Undefined
from survdescent.core.files import write_text
from survdescent.core.registry import TABLES
from survdescent.report.writing import latex_text, write_caption, write_csv


def run(output: Path, metrics: str, name: str) -> None:
    results = Results(Path(metrics).parent)
    try:
        table, reason = TABLES[name].load()(results), "No network in this study has a test value."
    except Undefined as error:
        table, reason = pd.DataFrame(), str(error)
    if table.empty:
        table = table.reindex([0]).assign(failed=results.cells["failed"].sum(), nothing_to_show=reason)
    write_csv(output.with_suffix(".csv"), table)
    write_caption(results.folder, name, import_module(TABLES[name].module))
    write_text(output, latex_text(table))
