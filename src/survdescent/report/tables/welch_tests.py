"""Welch's tests beside paired and corrected ones."""

import pandas as pd

from survdescent.analysis.contrasts import contrasts
from survdescent.analysis.results import Results
from survdescent.report.labels import curve_label

TITLE = "Welch's tests beside the paired, corrected ones"
CAPTION = """Differences in test C at the last epoch. Welch's test, which the double-descent paper uses,
treats two networks' seeds as unrelated. They share data and splits, so the paired test is the one that fits
(with Nadeau and Bengio's correction on repeated splits of a cohort). Corrected p also allows for picking the
widths after seeing the curve, and needs ten seeds; Holm's p then allows for the study's other curves. Where
the paper has them, its t is given as printed and as worked out from its means and SDs."""


def build(results: Results) -> pd.DataFrame:
    table = contrasts(results)
    pairs = list(zip(table.pop("first"), table.pop("second"), strict=True))
    names = [[curve_label(results, side) for side in pair] for pair in pairs]
    table.insert(0, "curve", [name for name, _ in names])
    table.insert(2, "width", [first["width"] for first, _ in pairs])
    against = [
        f"width {second['width']}" if name == other else other
        for (_, second), (name, other) in zip(pairs, names, strict=True)
    ]
    table.insert(3, "against", against)
    return table
