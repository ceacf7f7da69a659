"""The shape of every curve."""

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.analysis.shapes import HIGHER_IS_BETTER, judge_curves, settings_that_descend
from survdescent.analysis.summary import matching
from survdescent.report.labels import curve_label

TITLE = "The shape of each curve"
CAPTION = """Verdicts on test values, from paired tests over seeds that allow for the choice of widths, with
Holm's correction across curves. Double descent: worse, then back to the first optimum. Pattern A: worse, with
no recovery. Pattern B: recovers, but stays worse than the first optimum. The rise runs from the first optimum
to the peak, and the gap is what remains of it after the recovery. Where some networks are dead, the verdict,
sizes and p-values are those of the seeds without one, if ten remain. A median over settings is tested with
its jackknife error, and the table counts the settings that show a second descent when judged alone."""


def build(results: Results) -> pd.DataFrame:
    rows = []
    for variant in results.epoch_variants:
        for metric in HIGHER_IS_BETTER:
            for curve, verdict in judge_curves(results, metric, variant):
                name = curve_label(results, curve)
                cells = matching(results.cells, {key: curve[key] for key in results.curve_keys})
                row = {"curve": name, "variant": variant, "metric": metric, "verdict": verdict.shape}
                row |= {
                    key: getattr(verdict.basis, key)
                    for key in ("seeds", "first_optimum", "peak", "best_after_peak")
                }
                for part in ("rise", "recovery", "gap"):
                    change = getattr(verdict.basis, part)
                    row |= {part: change and change.size, f"{part}_p": change and change.p_value}
                if results.pooled and verdict.tested:
                    row["settings_that_descend"] = "{} of {}".format(*settings_that_descend(results, curve))
                row |= {"failed": cells["failed"].sum(), "constant": cells["constant"].sum()}
                rows.append(row | {"verdict_with_dead": verdict.shape_of_all, "why": verdict.reason})
    return pd.DataFrame(rows)
