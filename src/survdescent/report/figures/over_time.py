"""The Brier score and the AUC over follow-up time."""

import pandas as pd
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import matching, summarise
from survdescent.analysis.sweeps import sweeps_with_values
from survdescent.report import theme
from survdescent.report.width_plot import landmark_lines, landmark_title

TITLE = "Brier score and AUC over time"
CAPTION = """Test values at the last epoch, for the narrowest and widest networks and the one at the dip in C.
Each seed has its own grid, from the 10th to the 90th percentile of its test event times. Lines are means over
seeds at each point of the grid, drawn at that point's mean time. Lower is better for the Brier score, and
higher for the cumulative/dynamic AUC, on which Kaplan-Meier is at 0.5."""

_RANKING = ("cox_ph", "random_survival_forest", "boosted", "true_model")
_SHOWN = {"brier": ("Brier score", ("kaplan_meier", *_RANKING)), "auc": ("AUC", _RANKING)}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    points = results.table("times", variant="final").dropna(subset="value")
    at = ["dataset", "metric", "position"]
    summary = summarise(results, points, at[1:]).merge(points.groupby(at, as_index=False)["time"].mean())
    figure, rows = theme.a_row_each(sweeps_with_values(results, summary, "a test value over time"), columns=2)
    for sweep, pair in rows:
        landmark_title(pair[0], results, sweep)
        for ax, (metric, (name, baselines)) in zip(pair, _SHOWN.items(), strict=True):
            for line, style in landmark_lines(sweep, matching(summary, {"metric": metric}), baselines):
                ax.plot(*line.sort_values("time")[["time", "mean"]].to_numpy(float).T, **style)
            ax.set(xlabel="Time", ylabel=f"{name} (test)")
            if not ax.lines:
                theme.say_empty(ax, "Too few events")
    theme.shared_legend(figure, figure.axes)
    return figure, summary
