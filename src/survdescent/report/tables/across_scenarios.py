"""Each curve's C at three widths: table 3 of the double-descent paper."""

import pandas as pd

from survdescent.analysis.published import published_values
from survdescent.analysis.results import Results
from survdescent.analysis.summary import matching, summarise
from survdescent.analysis.sweeps import sweeps
from survdescent.report.labels import curve_label
from survdescent.report.writing import plus_minus, without_blank_columns

TITLE = "Discrimination across scenarios"
CAPTION = """Test C at the last epoch, as mean ± SD over seeds with the width in brackets: at the narrowest
width, at the dip (the end of the largest fall with width), and at the widest. This is the layout of the
double-descent paper's table 3, whose widths may differ from those here. Verdicts have Holm's correction
across the rows."""


def build(results: Results) -> pd.DataFrame:
    summary = summarise(results, results.metric("harrell_c"))
    rows = []
    for sweep in sweeps(results):
        row = {"curve": curve_label(results, sweep.settings)}
        published = published_values(results, sweep.settings | {"metric": "harrell_c"})
        for place, column in {"narrowest": "narrowest", "peak": "dip", "widest": "widest"}.items():
            row[column] = _at_width(sweep.own(summary, width=sweep.places.get(place)))
            row[f"published_{column}"] = _at_width(matching(published, {"place": place}))
        counts = {"failed": sweep.failed, "constant": sweep.cells["constant"].sum()}
        rows.append(row | {"verdict": sweep.verdict.shape} | counts)
    return without_blank_columns(pd.DataFrame(rows), keep=("narrowest", "dip", "widest"))


def _at_width(rows: pd.DataFrame) -> str:
    value = plus_minus(rows)
    return value and f"{value} ({rows['width'].iloc[0]:.0f})"
