"""The saved model beside its rivals."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from survdescent.audit.contents import Contents
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.findings import Findings, RowMean
from survdescent.audit.names import AUDITED, COX, KAPLAN_MEIER, Name
from survdescent.audit.small_counts import is_rare_level
from survdescent.core.time_grid import rounded
from survdescent.report import theme
from survdescent.report.document import Content, Facts, PageSection, Subheading


def comparison_points(contents: Contents) -> dict[str, str]:
    findings, points, form = contents.findings, {}, f".{contents.findings.decimals}f"
    own, overall = findings.ibs(AUDITED).mean, findings.ibs(KAPLAN_MEIER).mean
    points["Against no features"] = (
        f"The integrated Brier score (IBS; lower is better) is {own:{form}}, and Kaplan-Meier's "
        f"{overall:{form}}: {describe_comparison(findings, AUDITED, KAPLAN_MEIER)}."
    )
    challenger = findings.challenger
    subject = "the saved model" if challenger == AUDITED else challenger.label
    if linear := findings.linear:
        points["Against Cox PH"] = " ".join(
            f"{name.label} has an IBS of {findings.ibs(name).mean:{form}}. Against it, {subject} shows "
            f"{describe_comparison(findings, challenger, name)}."
            for name in linear
        )
    rivals = [
        name for name in findings.names if not name.width and name not in (AUDITED, challenger, *linear)
    ]
    if winners := [name for name in rivals if findings.beats(name, AUDITED)]:
        best = min(winners, key=lambda name: findings.ibs(name).mean)
        points["A rival did better"] = (
            f"Against the saved model, {best.label} shows {describe_comparison(findings, best, AUDITED)}. "
            "The best of several rivals is flattered by being the best."
        )
    return points


def describe_comparison(findings: Findings, name: Name, over: Name) -> str:
    text = _describe_ibs_gain(findings, name, over)
    for winner, loser, word in ((name, over, "gain"), (over, name, "loss")):
        if findings.beats_by_likelihood(winner, loser) and not findings.beats_by_ibs(winner, loser):
            gain = findings.compute_likelihood_gain(winner, loser)
            text += (
                f". The test log-likelihood, which has more power, shows a {word} of {gain.mean:.3f} per "
                f"event (95% interval {gain.low:z.3f} to {gain.high:.3f})"
            )
            if gain.low <= 0:
                text += ", and a log-rank test of the predicted risks is statistically significant"
    return text


def _describe_ibs_gain(findings: Findings, name: Name, over: Name) -> str:
    gain, form, least = findings.gain(name, over), f"z.{findings.decimals}f", 10**-findings.decimals
    if max(gain.high, -gain.low) < least / 2:
        return "no difference"
    word, (mean, low, high) = (
        ("gain", gain) if gain.mean >= 0 else ("loss", (-gain.mean, -gain.high, -gain.low))
    )
    reading = "is not statistically significant" if low <= 0 else "is negligible on this scale"
    if findings.beats_by_ibs(name, over) or findings.beats_by_ibs(over, name):
        reading = "is statistically significant"
    size = f"{mean:{form}}" if mean >= least / 2 else f"under {least:{form}}"
    return f"a {word} of {size} (95% interval {low:{form}} to {high:{form}}), which {reading}"


def comparison_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    comparison, notes = comparison_exhibit(contents), _notes_exhibit(contents.findings)
    blocks: list[Content] = [Facts(comparison_points(contents)), *comparison.blocks(with_table=True)]
    if len(notes.table):
        blocks += [Subheading(notes.title), *notes.blocks()]
    exhibits = [comparison, *([notes] if len(notes.table) else [])]
    return PageSection("comparison", "Against other models", blocks), exhibits


def comparison_exhibit(contents: Contents) -> Exhibit:
    findings, rows = contents.findings, []
    overall, reference = findings.ibs(KAPLAN_MEIER).mean, findings.reference
    gain = f"gain over {reference.label}".replace(" ", "_")
    names = [name for name in findings.names if not name.width]
    for name in sorted(names, key=lambda name: (name != AUDITED, findings.ibs(name).mean)):
        ibs, concordances = findings.ibs(name), findings.by_split(name, "harrell_c")
        row = {
            "model": name.label,
            **with_limits("IBS", ibs),
            "skill,_%": 100 * (1 - ibs.mean / overall),
        }
        if name != reference:
            row |= with_limits(gain, findings.gain(name, reference))
        rows.append(row | {"Harrell's_C": concordances.mean() if concordances.size else np.nan})
    table, (first, last) = pd.DataFrame(rows), rounded(contents.trial.yardstick.grid[[0, -1]], 2)
    caption = f"""Each row was predicted by models that were fitted without it, in
        {len(contents.trial.tested)} splits.
        The integrated Brier score (IBS) is the squared error of the predicted risks between the 10th
        and 90th percentile of the event times (about {first:g} to {last:g}), and skill is how far it is under
        Kaplan-Meier's. The 95% intervals pair the models row by row, and take the fitted models as given.
        Harrell's C is a mean over splits."""
    if contents.cohort.outcomes.competing is not None:
        caption += " With competing events, Kaplan-Meier stands for the Aalen-Johansen estimate."
    # Kaplan-Meier would only stretch the axis.
    drawn = table.set_index("model").drop([reference.label, KAPLAN_MEIER.label])
    figure = interval_figure(drawn, gain, f"Gain in IBS over {reference.label} (right is better)", lead=1)
    return Exhibit("comparison", "Against Cox PH", caption, table, figure, f"z.{findings.decimals}f")


def with_limits(name: str, mean: RowMean) -> dict[str, float]:
    return {name: mean.mean, f"{name}_low": mean.low, f"{name}_high": mean.high}


def interval_figure(table: pd.DataFrame, name: str, label: str, lead: int | None = None) -> Figure:
    """A line for each row's interval. Those after the first `lead` are grey."""
    figure, (ax,) = theme.panels(1, height=0.3 + 0.22 * len(table))
    places = np.arange(len(table))
    colours = [theme.COLOURS[0] if lead is None or place < lead else theme.GREY for place in places]
    ax.hlines(places, table[f"{name}_low"], table[f"{name}_high"], colours)
    ax.scatter(table[name], places, color=colours, zorder=3)
    ax.axvline(0, **theme.baseline_style(COX.model))
    ax.set_yticks(places, [theme.shortened(text) for text in table.index])
    ax.set(xlabel=label, ylim=(len(table) - 0.5, -0.5))
    ax.locator_params("x", nbins=5)
    return figure


def _notes_exhibit(findings: Findings) -> Exhibit:
    noted: Counter[tuple[str, str]] = Counter()
    for record in findings.records:
        reasons = [f"Left out: {record.reasons['ibs']}."] if "ibs" in record.reasons else []
        notes = [note for note in record.notes if not is_rare_level(note)]
        noted.update((record.name.label, note) for note in dict.fromkeys([*notes, *reasons]))
    table = pd.DataFrame(
        [(*key, splits) for key, splits in noted.items()], columns=["model", "note", "splits"]
    )
    caption = "Where a model departed from its usual fit or was left out, and in how many splits."
    return Exhibit("fitting", "Notes on fitting", caption, table)
