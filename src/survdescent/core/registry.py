"""Names that settings may use, and where the code behind each lives.

Entries are paths, so that planning needs no heavy import and can fingerprint only the code a job uses.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Entry:
    path: str  # "module:attribute", below survdescent
    label: str = ""
    options: tuple[str, ...] = ()  # the study settings that it takes as keyword arguments

    @property
    def module(self) -> str:
        return f"survdescent.{self.path.partition(':')[0]}"

    def load(self) -> Any:
        return getattr(import_module(self.module), self.path.partition(":")[2])


_GRID = ("intervals", "cuts")
_DISCRETE = (*_GRID, "censoring_interval")

MODELS = {
    "deepsurv": Entry("models.deepsurv:DeepSurv", "DeepSurv", ("ties",)),
    "pc_hazard": Entry("models.pc_hazard:PCHazard", "PC-Hazard", _GRID),
    "nnet_survival": Entry("models.nnet_survival:NnetSurvival", "Nnet-Survival", _DISCRETE),
    "n_mtlr": Entry("models.n_mtlr:NMTLR", "N-MTLR", _DISCRETE),
    "deephit": Entry("models.deephit:DeepHit", "DeepHit", (*_DISCRETE, "alpha", "sigma")),
}

# Calling an entry gives an unfitted estimator. The true model alone is not fitted, but known.
BASELINES = {
    "kaplan_meier": Entry("estimators.kaplan_meier:KaplanMeier", "Kaplan-Meier"),
    "cox_ph": Entry("estimators.cox:cox_baseline", "Cox PH"),
    "cox_shrunk": Entry("estimators.cox:shrunk_cox", "Shrunken Cox PH"),
    "cox_splines": Entry("estimators.cox:spline_cox", "Cox PH with splines"),
    "boosted": Entry("estimators.boosted:BoostedSurvival", "Boosted trees"),
    "networks": Entry("estimators.neural:bagged_networks", "Bagged networks"),
    "blend": Entry("estimators.auto:quiet_blend", "Blend"),
    "auto": Entry("estimators.auto:quiet_auto", "AutoSurvival"),
    "pycox_recipe": Entry("estimators.pycox_recipe:PycoxRecipe", "pycox's usual DeepSurv"),
    "random_survival_forest": Entry("estimators.forest:Forest", "Random survival forest"),
    "everyone_survives": Entry("estimators.kaplan_meier:EveryoneSurvives", "S = 1 for all"),
    "true_model": Entry("estimators.in_study:fit_baseline", "True model"),
}

SIMULATORS = {
    "weibull_cox": Entry("data.simulators.weibull_cox:simulate"),
    "indicator_weibull": Entry("data.simulators.indicator_weibull:simulate"),
}

READERS = {
    "file": Entry("data.cohort_file:read_cohort"),
    "download": Entry("data.deepsurv_file:read_deepsurv_file"),
    "bundled": Entry("data.bundled:read_bundled"),
}

VARIANTS = {
    "final": Entry("evaluation.variants:final", "Last epoch"),
    "early_stopped": Entry("evaluation.variants:early_stopped", "Early stopped"),
    "recalibrated": Entry("evaluation.variants:recalibrated", "Slope recalibrated"),
    "platt": Entry("evaluation.variants:platt", "Platt scaled"),
    "isotonic": Entry("evaluation.variants:isotonic", "Isotonic"),
    "mismatched_baseline": Entry("evaluation.variants:mismatched", "Mismatched baseline"),
}

METRICS = {
    "harrell_c": Entry("evaluation.concordance:harrell_c", "Harrell's C"),
    "ibs": Entry("evaluation.brier:ibs", "Integrated Brier score"),
    "uno_c": Entry("evaluation.concordance:uno_c", "Uno's C"),
    "antolini_c": Entry("evaluation.concordance:antolini_c", "Antolini's C"),
    "mean_auc": Entry("evaluation.concordance:mean_auc", "Mean time-dependent AUC"),
    "d_calibration": Entry("evaluation.calibration:d_calibration", "D-calibration statistic"),
    "d_calibration_p": Entry("evaluation.calibration:d_calibration_p", "D-calibration p-value"),
    "ici": Entry("evaluation.calibration:ici", "Integrated calibration index"),
    "calibration_slope": Entry("evaluation.calibration:calibration_slope", "Calibration slope"),
    "observed_expected": Entry("evaluation.calibration:observed_expected", "Observed / expected"),
    "true_distance": Entry("evaluation.brier:true_distance", "Distance to the true curves"),
}
# Every study scores these on all three splits; other metrics are for the test split.
CORE_METRICS = ("harrell_c", "ibs")


def _figure(name: str, *details: str) -> tuple[str, Entry]:
    """`details` names the tables of evaluation/details.py that the figure needs."""
    return name, Entry(f"report.figures.{name}:draw", options=details)


FIGURES = dict(
    [
        _figure("discrimination"),
        _figure("prediction_error"),
        _figure("training_curves"),
        _figure("decoupling"),
        _figure("mechanism", "scores", "examples"),
        _figure("remedies"),
        _figure("published_ibs"),
        _figure("repairs"),
        _figure("peak_location"),
        _figure("epoch_map"),
        _figure("depth"),
        _figure("other_metrics"),
        _figure("over_time", "times"),
        _figure("calibration", "calibration"),
        _figure("rates_and_rules"),
        _figure("losses"),
        _figure("norms"),
        _figure("margins"),
    ]
)

TABLES = {
    name: Entry(f"report.tables.{name}:build")
    for name in (
        "verdicts",
        "thresholds",
        "all_metrics",
        "scenarios",
        "selected_widths",
        "across_scenarios",
        "peaks",
        "metric_gap",
        "welch_tests",
        "paired_differences",
        "peak_slopes",
        "bounds",
    )
}
