"""A study's result in plain sentences, which open its report."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from survdescent.analysis.results import Results, networks
from survdescent.analysis.shapes import HIGHER_IS_BETTER, judge_curves
from survdescent.analysis.summary import at_epoch_cap, matching, summarise
from survdescent.analysis.verdict import LEAST_SEEDS, LEAST_WIDTHS, CurveVerdict
from survdescent.core.registry import CORE_METRICS
from survdescent.report.labels import curve_label, dataset_label, label
from survdescent.report.writing import shown

_SUBJECTS = {"harrell_c": "Discrimination (C)", "ibs": "Prediction error (IBS)", "loss": "Test loss"}
_REMEDIES = {"early_stopped": "early stopping", "recalibrated": "recalibration"}


def result_sentences(results: Results) -> dict[str, list[str]]:
    """By curve. A study that plots its losses is about them, and any other is about C and the IBS."""
    metrics = ["loss"] if "losses" in results.settings["figures"] else list(CORE_METRICS)
    sentences: dict[str, list[str]] = {}
    for metric in metrics:
        summary = summarise(results, results.table("metrics", metric=metric, split="test"))
        for variant in results.stopping_variants:
            subject = _SUBJECTS[metric]
            if len(results.stopping_variants) > 1:
                subject = f"{label(variant)}: {subject[0].lower()}{subject[1:]}"
            for curve, verdict in judge_curves(results, metric, variant):
                means = matching(summary, curve).set_index("width")["mean"].dropna()
                if means.empty:
                    continue
                said = sentences.setdefault(curve_label(results, curve), [])
                said.append(f"{subject} {_course(verdict, means, HIGHER_IS_BETTER[metric])}")
                if metric == "ibs" and verdict.basis.rise is not None and verdict.basis.rise.shown:
                    said.extend(_beside_the_peak(summary, curve | {"width": verdict.basis.peak}))
    return sentences


def training_sentence(results: Results) -> str:
    """How many networks there were, what became of the odd ones, and which baselines are missing."""
    cells = networks(results.cells)
    members, failed, dead = (int(cells[name].sum()) for name in ("members", "failed", "constant"))
    sentence = f"Networks trained: {members:,}. Diverged: {failed:,}. Dead: {dead:,}."
    if dead:
        sentence += " A dead network predicts the same for everyone, and is kept in the plotted means."
    if any(grid.get("stop") for grid in (results.settings, *results.settings["grids"])):
        sentence += f" Out of epochs before the stopping rule was met: {len(at_epoch_cap(results)):,}."
    for dataset, model, note in results.left_out.itertuples(index=False):
        sentence += f" {label(model)} is left out on {dataset_label(results, dataset)}: {note.rstrip('.')}."
    return sentence


def _course(verdict: CurveVerdict, means: pd.Series, higher_is_better: bool) -> str:
    def at(width: int | None) -> str:
        return f"{shown(means[width])} at width {width}"

    if len(means) == 1:
        return f"is {at(means.index[0])}."
    if not verdict.tested:
        best, worst = means.idxmin(), means.idxmax()
        best, worst = (worst, best) if higher_is_better else (best, worst)
        needs = f"{LEAST_SEEDS} complete seeds and {LEAST_WIDTHS} widths"
        return f"ranges from {at(best)} to {at(worst)}. Testing the curve's shape would need {needs}."
    return _describe_shape(verdict) + _describe_seeds(verdict)


def _describe_shape(verdict: CurveVerdict) -> str:
    basis = verdict.basis
    means = dict(zip(basis.widths, basis.means, strict=True))

    def format_mean(width: int | None) -> str:
        assert width is not None
        return f"{shown(means[width])} at width {width}"

    if basis.rise is None or not basis.rise.shown:
        doubt = "" if basis.shape_of_all == "none" else ", though the seeds are too noisy to rule that out"
        ends = f"{format_mean(basis.widths[0])} and {format_mean(basis.widths[-1])}"
        return f"is not shown to worsen with width{doubt}: it is {ends}."
    worsens = f"worsens from {format_mean(basis.first_optimum)} to {format_mean(basis.peak)}"
    if basis.recovery is None:
        return f"{worsens}, the widest tried."
    if basis.shape_of_all == "pattern A":
        return f"{worsens}, and does not recover by width {basis.widths[-1]}."
    if not basis.descends_again:
        return f"{worsens}. Whether wider networks recover is not settled."
    if verdict.shape == "pattern B":
        return f"{worsens}, then recovers in part, to {format_mean(basis.best_after_peak)}."
    recovers = f"{worsens}, then recovers to {format_mean(basis.best_after_peak)}."
    is_complete = verdict.shape == "double descent"
    return f"{recovers} No shortfall from the narrow networks is shown." if is_complete else recovers


def _describe_seeds(verdict: CurveVerdict) -> str:
    if verdict.living is None:
        return ""
    if verdict.living.tested:
        return f" These are the means of the {verdict.living.seeds} seeds with no dead network."
    if verdict.shape == verdict.shape_of_all:
        return ""
    return f" Only {verdict.living.seeds} seeds have no dead network, which is too few to be sure of that."


def _beside_the_peak(ibs: pd.DataFrame, peak: dict[str, Any]) -> Iterator[str]:
    """What the remedies and the simple models score, where the IBS is at its worst."""
    remedies = {words: matching(ibs, peak | {"variant": variant}) for variant, words in _REMEDIES.items()}
    if scores := [f"{shown(own['mean'].iloc[0])} with {words}" for words, own in _valued(remedies)]:
        yield f"At width {peak['width']} it is {' and '.join(scores)}."
    names = {"cox_ph": label("cox_ph"), "kaplan_meier": "ignoring every covariate"}
    simple = {name: matching(ibs, {"dataset": peak["dataset"], "model": key}) for key, name in names.items()}
    if scores := [f"{name} gives {shown(own['mean'].iloc[0])}" for name, own in _valued(simple)]:
        yield f"For comparison, {' and '.join(scores)}."


def _valued(summaries: dict[str, pd.DataFrame]) -> list[tuple[str, pd.DataFrame]]:
    return [(name, rows) for name, rows in summaries.items() if rows["mean"].notna().any()]
