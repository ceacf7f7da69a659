"""Risk scores and the curves made from them: figure 2 of the double-descent paper, from trained networks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.results import IDENTITY, Results
from survdescent.analysis.summary import summarise
from survdescent.analysis.sweeps import Sweep, sweeps_with_values
from survdescent.report import theme
from survdescent.report.labels import label
from survdescent.report.width_plot import WidthPanel, landmark_lines, landmark_title

TITLE = "Risk scores and the curves made from them"
CAPTION = """Trained networks at their last epoch, on test rows. Left: the density of centred risk scores,
pooled over seeds, on an axis that is linear near 0 and logarithmic beyond; a spike at 0 comes from networks
that predict a constant. Middle: the mean range of a network's scores (bars) and its C (line, right axis).
Right: for the first seed, the survival curves of the rows that each model puts at the 30th (upper curve) and
70th (lower curve) percentile of risk. Scores far apart keep their order, but turn curves into steps. The
double-descent paper's figure 2 sketches these panels."""

_SCORE_TICKS = np.array([-1e4, -1e3, -100, -10, -1, 1, 10, 100, 1e3, 1e4])
_PERCENTILES = (30, 70)


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    scores = results.table("scores", variant="final").dropna(subset="value")
    examples = results.table("examples", variant="final", percentile=list(_PERCENTILES))
    summary = summarise(results, results.metric(["score_range", "harrell_c"]))
    found = sweeps_with_values(results, scores, "test risk scores, which DeepSurv alone gives", "value")
    figure, rows = theme.a_row_each(found, columns=3)
    for sweep, (left, middle, right) in rows:
        landmark_title(left, results, sweep)
        _distributions(left, sweep, scores)
        _ranges(middle, sweep, summary)
        WidthPanel.of(results, sweep).finish(middle, "Range of scores", titled=False)
        _examples(right, sweep, examples)
    theme.shared_legend(figure, figure.axes)
    return figure, summary


def _distributions(ax: Axes, sweep: Sweep, scores: pd.DataFrame) -> None:
    lines = list(landmark_lines(sweep, scores, ("cox_ph", "true_model")))
    reach = 1.001 * np.arcsinh(max([10, *(rows["value"].abs().max() for rows, _ in lines)]))
    edges, floor = np.linspace(-reach, reach, 32), 1e-3
    for rows, style in lines:
        # Per unit of score: counts in bins that widen would split any broad distribution into two humps.
        density = np.histogram(rows["value"], np.sinh(edges), density=True)[0]
        floor = min(floor, density[density > 0].min() / 2)
        ax.plot(edges, np.maximum(np.append(density, 0), 1e-300), drawstyle="steps-post", **style)
    ticks = _SCORE_TICKS[np.arcsinh(np.abs(_SCORE_TICKS)) <= reach]
    ax.set_xticks(np.arcsinh(ticks), [f"{tick:,.0f}".replace("-", "−") for tick in ticks])
    ax.set(xlabel="Centred risk score", ylabel="Density", ylim=(floor, 5))
    theme.log_axis(ax.yaxis)


def _ranges(ax: Axes, sweep: Sweep, summary: pd.DataFrame) -> None:
    ranges, concordance = (sweep.own(summary, metric=metric) for metric in ("score_range", "harrell_c"))
    widths = ranges["width"].to_numpy(float)
    step = np.min(widths[1:] / widths[:-1], initial=2.0) ** 0.3
    ax.bar(widths / step, ranges["mean"], widths * (step - 1 / step), align="edge", color="#BBBBBB")
    side = ax.twinx()
    name = f"{label('harrell_c')} (right axis)"
    side.plot(concordance["width"].to_numpy(float), concordance["mean"], label=name, **theme.line_style(6))
    side.set(ylabel=label("harrell_c"), ylim=(np.nanmin([0.5, *concordance["mean"]]), 1))
    side.grid(False)
    side.spines["right"].set_visible(True)


def _examples(ax: Axes, sweep: Sweep, examples: pd.DataFrame) -> None:
    # One seed for all models, so that they share their rows.
    first_seed = examples[examples["seed"] == sweep.own(examples)["seed"].min()]
    for rows, style in landmark_lines(sweep, first_seed, ("kaplan_meier", "cox_ph", "true_model")):
        _, member = next(iter(rows.groupby(IDENTITY)))
        for _, curve in member.sort_values("time").groupby("percentile"):
            ax.plot(curve["time"], curve["value"], **style)
    ax.set(xlabel="Time", ylabel="Survival", ylim=(-0.03, 1.03))
