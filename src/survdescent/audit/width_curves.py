"""What width does to a single network on this cohort."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.analysis.interpolation_widths import width_at
from survdescent.audit.contents import Contents
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.findings import Findings
from survdescent.audit.names import KAPLAN_MEIER, VARIANT_LABELS, Name
from survdescent.audit.trial import SCORES
from survdescent.core.plugins import model_label
from survdescent.report import theme
from survdescent.report.document import Content, PageSection, Text
from survdescent.report.labels import label
from survdescent.report.width_plot import band


def widths_to_avoid(contents: Contents) -> str:
    findings = contents.findings
    unrepaired = sorted(name for name in findings.names if name.width and name.variant == "final")
    if not unrepaired:
        return "No single network could be trained and scored."
    opening = f"Trained for {contents.settings['epochs']:,} epochs with no early stopping,"
    harmful = [name for name in unrepaired if findings.beats(KAPLAN_MEIER, name)]
    cox = findings.reference
    poor = [name for name in unrepaired if name not in harmful and findings.beats(cox, name)]
    found = [f"{_by_model(harmful)} gave worse probabilities than ignoring every feature"] if harmful else []
    found += [f"{_by_model(poor)} did clearly worse than {cox.label}"] if poor else []
    if not found:
        return f"None. {opening} no width did clearly worse than {cox.label}."
    worst = max(harmful + poor, key=lambda name: findings.ibs(name).mean)
    text = f"The worst was {_by_model([worst])}, with an IBS of {findings.ibs(worst).mean:.3f}"
    if findings.has(stopped := worst._replace(variant="early_stopped")):
        text += f" ({findings.ibs(stopped).mean:.3f} when stopped early)"
    return f"{opening} {'; '.join(found)}. {text}."


def _by_model(names: Iterable[Name]) -> str:
    widths: dict[str, list[str]] = {}
    for name in names:
        widths.setdefault(model_label(name.model), []).append(str(name.width))
    return " and ".join(
        f"{model} at {'width' if len(own) == 1 else 'widths'} {', '.join(own)}"
        for model, own in widths.items()
    )


def width_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    exhibit = width_exhibit(contents)
    exhibits = [exhibit] if len(exhibit.table) else []
    blocks: list[Content] = [Text(widths_to_avoid(contents)), *(b for e in exhibits for b in e.blocks())]
    return PageSection("widths", exhibit.title, blocks), exhibits


def width_exhibit(contents: Contents) -> Exhibit:
    findings, settings = contents.findings, contents.settings
    rows = [
        (*name, metric, values.mean(), values.std(), len(values))
        for metric in SCORES
        for name in sorted(name for name in findings.names if name.width)
        if len(values := pd.Series(findings.by_split(name, metric)))
    ]
    table = pd.DataFrame(rows, columns=["model", "width", "variant", "metric", "mean", "sd", "splits"])
    caption = f"""Single networks with {settings["depths"][0]} hidden layers, none of which is the saved
        model: after {settings["epochs"]:,} epochs, stopped at the best validation loss, or left at the last
        epoch and recalibrated. Each trains on three quarters of a split's training rows. Lines are means over
        {table["splits"].max()} splits, and bands ± 1 SD. A network above Kaplan-Meier's IBS gives worse
        probabilities than ignoring every feature. Recalibration keeps DeepSurv's ranking, and so its C."""
    return Exhibit("widths", "What width does", caption, table, _figure(findings, table) if rows else None)


def _figure(findings: Findings, table: pd.DataFrame) -> Figure:
    models = list(table["model"].unique())
    figure, axes = theme.panels(len(SCORES) * len(models), len(models), height=2.6)
    for metric, row in zip(SCORES, theme.in_rows(axes, len(models)), strict=True):
        for model, ax in zip(models, row, strict=True):
            if ax is not row[0]:
                ax.sharey(row[0])
            _panel(ax, findings, table[table["model"] == model], metric)
    theme.shared_legend(figure, axes)
    return figure


def _panel(ax: Axes, findings: Findings, rows: pd.DataFrame, metric: str) -> None:
    networks = [Name(*name) for name in rows[list(Name._fields)].itertuples(index=False)]
    for index, (variant, words) in enumerate(VARIANT_LABELS.items()):
        curve = rows[(rows["variant"] == variant) & (rows["metric"] == metric)]
        if len(curve):
            band(ax, curve["width"], curve, label=words.capitalize(), **theme.line_style(index))
    for name in findings.linear[:1] + ([KAPLAN_MEIER] if metric == "ibs" else []):
        if (values := findings.by_split(name, metric, among=networks[0])).size:
            ax.axhline(values.mean(), label=name.label, **theme.baseline_style(name.model))
    fits = pd.DataFrame([{"width": name.width, **findings.of(name)[0].facts} for name in networks])
    if (threshold := width_at(fits, fits["train_rows"].median())) is not None:
        ax.axvline(threshold, color=theme.PALE, linewidth=4, zorder=0, label="Parameters = training rows")
    theme.log_axis(ax.xaxis, base=2)
    ax.set_xticks(rows["width"].unique())
    ax.set(xlabel="Width", ylabel=label(metric))
    theme.title(ax, model_label(networks[0].model))
