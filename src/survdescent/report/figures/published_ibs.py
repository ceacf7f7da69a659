"""The correct IBS, the published one, and the computation that links them."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import summarise
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.report import theme
from survdescent.report.labels import label
from survdescent.report.width_plot import WidthPanel, band, baseline_lines, published_points

TITLE = "Where the published IBS plateau comes from"
CAPTION = """The same networks, scored in two ways: means over seeds, with bands of ± 1 SD. The correct IBS
uses Breslow's baseline fitted to the network's own training scores. The mismatched one follows the evaluation
code released with the double-descent paper, which fits the baseline with all training scores at zero and then
subtracts the largest test score from the test scores. Once scores are far apart, that leaves nearly every
curve at 1, so its IBS tends to that of predicting S = 1 for all. It is shown only to explain the published
values (10,000 epochs, ± 1 SD). The paper's results for C do not depend on this step, and a correct IBS above
the Kaplan-Meier line is a real failure of calibration, of the kind that the paper warns of."""

_SHOWN = {"final": "Correct IBS", "mismatched_baseline": "With the mismatched baseline"}
_BESIDE = ("kaplan_meier", "cox_ph", "true_model", "everyone_survives")


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    summary = summarise(results, results.metric("ibs", list(_SHOWN)))
    mismatched = summary[summary["variant"] == "mismatched_baseline"]
    found = sweeps_with_values(results, mismatched, "a test IBS for DeepSurv's variant mismatched_baseline")
    figure, axes = theme.panels(len(found), height=3.3)
    for ax, sweep in zip(axes, found, strict=True):
        for index, (variant, name) in enumerate(_SHOWN.items()):
            curve = sweep.own(summary, variant=variant)
            band(ax, curve["width"], curve, label=name, **theme.line_style(index))
        baseline_lines(ax, results, summary[summary["model"].isin(_BESIDE)], sweep.dataset)
        published = published_points(ax, results, sweep.settings, "ibs")
        for level in published.loc[published["width"].isna(), "mean"]:
            ax.axhline(level, color=theme.COLOURS[3], linewidth=1, label="Published plateau (approximate)")
        WidthPanel.of(results, sweep).finish(ax, f"{label('ibs')} (test)")
        ax.set_ylim(bottom=0)
    theme.shared_legend(figure, axes)
    return figure, summary
