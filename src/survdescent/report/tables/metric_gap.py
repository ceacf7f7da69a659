"""The gap between discrimination and calibration."""

import pandas as pd

from survdescent.analysis.rescaling import rescaled_metrics
from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise
from survdescent.analysis.sweeps import require_values, sweeps
from survdescent.core.registry import CORE_METRICS
from survdescent.report.labels import curve_label

TITLE = "The gap between discrimination and calibration"
CAPTION = """Mean test values at the last epoch. Scaled values run from 0 at a curve's worst width to 1 at its
best, as in the double-descent paper, and the gap is scaled C less scaled IBS. Kept values give the share of
Cox PH's lead over a model without covariates that the network keeps: under 0 is worse than Kaplan-Meier. They
are blank without those baselines, or if Cox PH has no lead."""


def build(results: Results) -> pd.DataFrame:
    summary = summarise(results, results.metric(list(CORE_METRICS)))
    require_values(results, summary, "a test value")
    rows = []
    for sweep in sweeps(results):
        table, places = rescaled_metrics(sweep, summary), sweep.landmarks
        if table["gap"].abs().max() > 0:
            width = int(table["gap"].abs().idxmax())
            places[width] = f"{places[width]}, largest gap" if width in places else "largest gap"
        for width, place in sorted(places.items()):
            named = {"curve": curve_label(results, sweep.settings), "width": width, "place": place}
            failed = sweep.failed_at(width)
            rows.append(named | table.loc[width].to_dict() | {"failed": failed})
    return pd.DataFrame(rows)
