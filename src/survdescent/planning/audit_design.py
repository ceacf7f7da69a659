"""An audit's settings for a cohort of a given size."""

import math
from typing import Any

from survdescent.audit.design import Design, check_reference, horizons_of
from survdescent.audit.folds import DEFAULT_SPLITS
from survdescent.audit.limits import check_audit_size, check_auditable
from survdescent.config.datasets import CohortFile
from survdescent.config.studies import Grid, Study
from survdescent.core.recipe import Recipe
from survdescent.models.architecture import Architecture
from survdescent.planning.datasets import DatasetSpec

_CENTRAL_WIDTHS = (8, 16, 32, 64)
# The width curves train on three quarters of a split's training rows.
_SWEPT_SHARE = 0.6
# Past this many values the forest would take longer than all the rest of an audit.
_MOST_VALUES_FOR_FOREST = 100_000
# Past this many, a model loses next to nothing by training on two thirds of the rows.
_MOST_ROWS_FOR_ALL_SPLITS, _FEWER_SPLITS = 30_000, 3
_FIXED: dict[str, Any] = {
    "models": ["deepsurv", "nnet_survival"],
    "initialisation": "torch",
    # A narrow network needs longer steps to get anywhere in the epochs that it has.
    "learning_rates": [0.005],
    "learning_rate_exponent": 0.5,
}


def workload(rows: int, inputs: int) -> dict[str, Any]:
    """Epochs fall in proportion as the cohort grows, between fixed limits."""
    epochs = min(max(500_000 // rows, 15), 500)
    forest = ["random_survival_forest"] if rows * max(inputs, 10) <= _MOST_VALUES_FOR_FOREST else []
    return {
        "seeds": DEFAULT_SPLITS if rows <= _MOST_ROWS_FOR_ALL_SPLITS else _FEWER_SPLITS,
        "epochs": epochs,
        "kept_epochs": min(epochs // 2, 16),
        "baselines": ["cox_splines", *forest],
    }


def swept_splits(dataset: DatasetSpec, splits: int) -> int:
    """In how many of the splits the width curves are trained."""
    return min(max(int(100_000 / (dataset.row_count * max(1, dataset.input_count / 20))), 2), splits)


def widths_around_threshold(inputs: int, train_rows: int, depth: int) -> list[int]:
    """Five powers of two. The middle one has about as many parameters as there are training rows."""

    def distance(width: int) -> float:
        return abs(math.log(Architecture(inputs, width, depth, 1).parameters / train_rows))

    centre = min(_CENTRAL_WIDTHS, key=distance)
    return [centre * 2**step // 4 for step in range(5)]


def audit_study(study: Study, dataset: DatasetSpec) -> Study:
    """With the audit's defaults for the keys that it leaves out. Refuses what cannot be audited."""
    where = dataset.settings.path if isinstance(dataset.settings, CohortFile) else f"datasets.{dataset.name}"
    check_audit_size(dataset.row_count, dataset.input_count, where)
    widths = widths_around_threshold(
        dataset.input_count, math.ceil(_SWEPT_SHARE * dataset.row_count), study.depths[0]
    )
    defaults = _FIXED | workload(dataset.row_count, dataset.input_count) | {"widths": widths}
    study = study.model_copy(update={k: v for k, v in defaults.items() if k not in study.model_fields_set})
    if dataset.cohort is not None:
        design = design_of(study)
        check_auditable(dataset.cohort, where, design.splits)
        horizons_of(dataset.cohort.outcomes, design.times)
        check_reference(dataset.cohort, design.reference)
    return study


def design_of(study: Study) -> Design:
    audit = study.audit
    assert audit is not None
    networks = {
        "width": audit.ensemble_width,
        "dropout": audit.ensemble_dropout,
        "ensemble": study.ensemble if "ensemble" in study.model_fields_set else None,
        "patience": study.stop and study.stop.patience,
    }
    rivals = [name for name in study.baselines if name != "true_model"]
    given = {name: value for name, value in networks.items() if value is not None}
    return Design(
        audit.model, study.seeds, audit.times, rivals, given, audit.reference, audit.kaplan_meier_weights
    )


def swept_recipes(study: Study) -> list[Recipe]:
    """One network of each model and width, trained for all its epochs."""
    (grid,) = study.model_copy(update={"grids": [Grid(ensemble=1, stop=None)]}).resolved_grids()
    return list(grid.recipes())
