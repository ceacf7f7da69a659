"""Training and test loss against width: figures 2 to 5 of the interpolation paper."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.results import Results
from survdescent.analysis.summary import matching, summarise
from survdescent.report import theme
from survdescent.report.labels import varying
from survdescent.report.width_plot import WidthPanel, width_panels

TITLE = "Training and test loss against width"
CAPTION = """Each model's own negative log-likelihood, per event for DeepSurv and per row otherwise, so losses
compare within a row of panels only. Lines are means over seeds (then medians over the pooled settings, if the
study has any) and any bands ± 1 SD. Reference lines give the infimum of the training loss and, on simulated
data, the loss of the true model. For risk scores on simulated data, the red line is the distance between the
centred norms (root mean squares) of the network's scores and of the true log-hazards, under the last stopping
rule."""

_REFERENCES = {"true_loss": ("True model", "true_model"), "infimum": ("Infimum", "kaplan_meier")}


def draw(results: Results) -> tuple[Figure, pd.DataFrame]:
    metrics = ["loss", "score_norm_distance", *_REFERENCES]
    variants = results.stopping_variants
    summary = summarise(results, results.metric(metrics, variants, ["train", "test"]))
    panels = list(width_panels(results, summary))
    figure, axes = theme.panels(2 * len(panels), columns=2 if len(panels) < 5 else 4, height=2.8)
    styles: dict[str, int] = {}
    for panel, left, right in zip(panels, axes[::2], axes[1::2], strict=True):
        _losses(left, panel, "train", styles)
        _losses(right, panel, "test", styles)
        panel.finish(left, "Training loss")
        panel.finish(right, "Test loss", titled=False)
    theme.shared_legend(figure, figure.axes)
    return figure, summary


def _losses(ax: Axes, panel: WidthPanel, split: str, styles: dict[str, int]) -> None:
    rows = panel.rows[panel.rows["split"] == split]
    measures = dict(list(rows.groupby("metric")))
    if "loss" in measures:
        panel.lines(ax, measures["loss"], styles, by=varying(rows, ["variant"]))
    for metric, (name, style) in _REFERENCES.items():
        if metric in measures:
            ax.axhline(measures[metric]["mean"].median(), label=name, **theme.baseline_style(style))
    distance = matching(
        rows, {"metric": "score_norm_distance", "variant": panel.results.stopping_variants[-1]}
    )
    if split == "test" and len(distance) and distance["width"].is_unique:
        side, line = ax.twinx(), distance.sort_values("width")
        name = "Distance between norms (right axis)"
        side.plot(line["width"], line["mean"], color=theme.COLOURS[1], linestyle=theme.DASHES[1], label=name)
        side.set_ylabel("Distance between norms", color=theme.COLOURS[1])
        side.grid(False)
        side.spines["right"].set_visible(True)
