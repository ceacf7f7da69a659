"""The saved model described: what each feature does, its equation, and how to use it."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from survdescent.audit.comparison import interval_figure, with_limits
from survdescent.audit.contents import Contents, model_in_words
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.ratio_section import ratio_exhibit
from survdescent.audit.small_counts import is_rare_level
from survdescent.report import theme
from survdescent.report.document import (
    Content,
    Folded,
    Items,
    Listing,
    Mono,
    PageSection,
    PageTable,
    Subheading,
    Text,
)

_MOST_DRAWN = 24
_RISE = "rise_in_IBS"
_MOST_LINES_UNFOLDED = 200
_INCIDENCE = """For each pair of neighbouring rows of the table below, up to the time wanted:
    a = (the rise in H) * exp(score)
    b = (the rise in H_competing) * exp(score_competing)
    risk = risk + free * a / (a + b) * (1 - exp(-a - b))
    free = free * exp(-a - b)
starting from risk = 0 and free = 1."""


def model_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    saved, choices = contents.saved, contents.findings.choices
    opening = f"It is {model_in_words(saved.label)}, fitted on all {len(contents.cohort.outcomes):,} rows. "
    opening += "The scores on this page are those of the same procedure, run anew without each test row."
    for label, splits in choices.items():
        if label != saved.label:
            opening += f" In {splits} of the {choices.total()} splits it settled on {model_in_words(label)}."
    notes = [note for note in saved.notes if not is_rare_level(note)]
    blocks: list[Content] = [Text(opening), *([Items(notes)] if notes else [])]
    importance = importance_exhibit(contents)
    exhibits = [e for e in (importance, effects_exhibit(contents, importance.table)) if len(e.table)]
    if "saved_hazard_ratios" in saved.tables:
        exhibits.append(
            ratio_exhibit(contents, "saved_hazard_ratios", "Its hazard ratios", has_intervals=False)
        )
    for exhibit in exhibits:
        blocks += [Subheading(exhibit.title), *exhibit.blocks()]
    return PageSection("model", "The saved model", [*blocks, *_equation(contents), *_use(contents)]), exhibits


def importance_exhibit(contents: Contents) -> Exhibit:
    rows = [
        {"feature": name, **with_limits(_RISE, rise)} for name, rise in contents.findings.importance().items()
    ]
    table = pd.DataFrame(rows).sort_values(_RISE, ascending=False, kind="stable")
    caption = """How much the integrated Brier score on test rows rises when a feature's values are shuffled
        among them, with 95% intervals. Features that go together can stand in for each other, and so each
        may look less important than it is."""
    caption += _of_how_many(min(len(table), _MOST_DRAWN), contents)
    figure = interval_figure(
        table.head(_MOST_DRAWN).set_index("feature"), _RISE, "Rise in the prediction error"
    )
    return Exhibit(
        "importance", "What matters most", caption, table, figure, form=f"z.{contents.findings.decimals}f"
    )


def _of_how_many(shown: int, contents: Contents) -> str:
    features = len(contents.cohort.features.columns)
    return f" {shown} of the {features:,} features are drawn." if shown < features else ""


def effects_exhibit(contents: Contents, importance: pd.DataFrame) -> Exhibit:
    table = contents.saved.tables["effects"]
    described = set(table["feature"])
    names = [name for name in dict.fromkeys([*importance["feature"], *table["feature"]]) if name in described]
    names, horizon = names[:_MOST_DRAWN], contents.trial.horizons[-1]
    caption = f"""The mean predicted risk by time {horizon:g}, had every patient that value of one feature and
        kept their others. Numbers run over the middle 90% of the cohort's values. This describes the model,
        and is not what changing the feature would cause.{_of_how_many(len(names), contents)}"""
    figure = _effects_figure(table, names, horizon) if names else None
    return Exhibit("effects", "What each feature does", caption, table, figure)


def _effects_figure(table: pd.DataFrame, names: list[str], horizon: float) -> Figure:
    columns = 2 if len(names) == 4 else min(len(names), 3)
    figure, axes = theme.panels(len(names), columns, height=1.9)
    figure.set_figwidth(0.9 + 2.3 * columns)
    for ax, name in zip(axes, names, strict=True):
        _draw_effect(ax, table[table["feature"] == name])
        theme.title(ax, theme.shortened(name, 24))
        ax.set_ylim(0, min(1.0, 1.15 * table["risk"].max()) or 1.0)
        ax.locator_params("y", nbins=4)
        theme.in_percent(ax.yaxis)
    figure.supylabel(f"Risk by time {horizon:g}", fontsize="medium")
    return figure


def _draw_effect(ax: Axes, rows: pd.DataFrame) -> None:
    if (rows["level"] == "").all():
        ax.plot(rows["value"], rows["risk"], color=theme.COLOURS[0])
        ax.locator_params("x", nbins=4)
        return
    labels = [theme.shortened(level, 16) for level in rows["level"]]
    ax.plot(rows["risk"].to_numpy(), "o", color=theme.COLOURS[0], markersize=6)
    ax.set_xticks(range(len(labels)), labels)
    if len(labels) * max(map(len, labels)) > 24:
        ax.set_xticklabels(labels, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_xlim(-0.5, len(labels) - 0.5)


def _equation(contents: Contents) -> list[Content]:
    saved = contents.saved
    heading = Subheading("The equation")
    if not saved.equation:
        return [
            heading,
            Text(
                "A blend has no equation to print: the saved files are its full specification. "
                "For a model that has one, audit with ",
                Mono("--model splines"),
                " or ",
                Mono("--model cox"),
                ".",
            ),
        ]
    caption = "A bracket is 1 where it holds, and otherwise 0."
    caption += " Each max(…)^3 term begins at one of a spline's knots." if "max(" in saved.equation else ""
    equation: Content = Listing(saved.equation)
    if saved.equation.count("\n") > _MOST_LINES_UNFOLDED:
        equation = Folded("All its terms", [equation])
    blocks: list[Content] = [
        Text(caption, " It is also in ", Mono("tables/equation.txt"), ".", style="caption"),
        equation,
    ]
    if contents.cohort.outcomes.competing is not None:
        baseline = saved.tables["baseline"].map(lambda value: f"{value:.7g}")
        baseline = baseline.rename(columns={"H_competing": "H competing"})
        blocks += [
            Listing(_INCIDENCE),
            Folded("The baseline cumulative hazards", [PageTable.of(baseline)], open=True),
        ]
    gaps = PageTable.of(saved.tables["filled_in"])
    blocks.append(Folded("Missing values in the equation", [gaps], open=gaps.total <= _MOST_LINES_UNFOLDED))
    return [heading, *blocks]


def _use(contents: Contents) -> list[Content]:
    times = ",".join(f"{time:.10g}" for time in contents.trial.horizons)
    return [
        Subheading("Using it"),
        Text("The folder ", Mono("model"), ", beside this page, holds no patient's row."),
        Listing(
            f"survdescent predict model new_patients.csv --times {times}\n"
            f"survdescent evaluate model other_cohort.csv --times {times} --out validation"
        ),
    ]
