"""Baselines beside a few widths: tables 2 and 4 of the double-descent paper."""

from typing import Any

import pandas as pd

from survdescent.analysis.published import published_values
from survdescent.analysis.results import Results, baselines, joined
from survdescent.analysis.summary import groups, matching, summarise
from survdescent.analysis.sweeps import sweeps
from survdescent.core.registry import CORE_METRICS
from survdescent.report.labels import curve_label, dataset_label, label
from survdescent.report.writing import plus_minus, without_blank_columns

TITLE = "Networks beside the baselines"
CAPTION = """Test values at the last epoch, as mean ± SD over seeds, for the narrowest and widest networks,
the one at the dip in C, and any width with a published value, even if it was not run here. This is the layout
of the double-descent paper's tables 2 and 4. Its networks' IBS compares with the column for the mismatched
baseline, which follows its evaluation code; the column IBS is the correct score."""


def build(results: Results) -> pd.DataFrame:
    summary = summarise(results, results.metric(list(CORE_METRICS), ["final", "mismatched_baseline"]))
    rows, curves = [], sweeps(results)
    for dataset in results.cells["dataset"].unique():
        for settings, _ in groups(
            matching(baselines(results.cells), {"dataset": dataset}), ["dataset", "model"]
        ):
            rows.append(_row(results, summary, settings, label(settings["model"]), ""))
        for sweep in (sweep for sweep in curves if sweep.dataset == dataset):
            name = curve_label(
                results, {key: value for key, value in sweep.settings.items() if key != "dataset"}
            )
            printed = published_values(results, sweep.settings)["width"].dropna().astype(int)
            for width in sorted({*sweep.landmarks, *printed}):
                place = sweep.landmarks.get(width, "" if width in set(sweep.cells["width"]) else "not run")
                rows.append(_row(results, summary, sweep.settings | {"width": width}, name, place))
    return without_blank_columns(pd.DataFrame(rows).astype({"width": "Int64"}), keep=("C", "IBS"))


def _row(
    results: Results, summary: pd.DataFrame, settings: dict[str, Any], name: str, place: str
) -> dict[str, Any]:
    def ours(metric: str, variant: str = "final") -> pd.DataFrame:
        return matching(summary, settings | {"metric": metric, "variant": variant})

    def theirs(metric: str) -> str:
        values = published_values(results, settings | {"metric": metric})
        values = matching(values, {"width": settings.get("width")})
        return (
            f"about {values['mean'].iloc[0]:g}" if values["approximate"].notna().any() else plus_minus(values)
        )

    cells = matching(results.cells, settings)
    return {
        "dataset": dataset_label(results, settings["dataset"]),
        "model": name,
        "width": settings.get("width"),
        "place": place,
        "C": plus_minus(ours("harrell_c")),
        "published_C": theirs("harrell_c"),
        "IBS": plus_minus(ours("ibs")),
        "mismatched_IBS": plus_minus(ours("ibs", "mismatched_baseline")),
        "published_IBS": theirs("ibs"),
        "seeds": ours("harrell_c")["seeds"].sum(),
        "failed": cells["failed"].sum(),
        "constant": cells["constant"].sum(),
        "left_out": joined(
            matching(results.left_out, {k: settings[k] for k in ("dataset", "model")})["note"]
        ),
    }
