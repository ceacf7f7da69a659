"""An audit's jobs. They are few, since on a small cohort each start-up costs more than the fits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import PurePath
from typing import Any

from survdescent.audit.design import Design
from survdescent.audit.folds import folds_by_round, units_of
from survdescent.config.studies import Study
from survdescent.core.recipe import Recipe
from survdescent.core.registry import BASELINES
from survdescent.core.store import RESULTS, STORE
from survdescent.planning.audit_design import design_of, swept_recipes, swept_splits
from survdescent.planning.cells import NetworkFit
from survdescent.planning.code_hash import compute_hash, hash_job_code, hash_report_code
from survdescent.planning.datasets import DatasetSpec, format_seeds, split_seeds
from survdescent.planning.resources import Estimate
from survdescent.planning.user_code import UserCode

# A job takes splits until it holds about this much work.
_FOLD_JOB_SECONDS = 15
_WIDTH_JOB_SECONDS = 60


@dataclass(frozen=True)
class AuditStep:
    """`design` has only the settings that the step reads, so that changing another repeats nothing."""

    dataset: DatasetSpec
    design: Design
    code: Any
    seconds_per_split: float
    recipes: Sequence[Recipe] = ()

    @property
    def key(self) -> str:
        return compute_hash(self.dataset.key, asdict(self.design), list(map(asdict, self.recipes)), self.code)

    def list_blocks(self, directory: str, split_count: int, job_seconds: float) -> dict[str, range]:
        """The splits of each job, by its output."""
        blocks = split_seeds(split_count, max(1, int(job_seconds / self.seconds_per_split)))
        return {
            f"{STORE}/{directory}/{self.dataset.name}-{self.key}/{format_seeds(b)}.npz": b for b in blocks
        }

    def estimate(self, splits: range) -> Estimate:
        return Estimate(3 + self.seconds_per_split * len(splits), 1200 + self.dataset.value_count // 4000)


class AuditPlan:
    def __init__(
        self,
        study: Study,
        dataset: DatasetSpec,
        user_code: Mapping[str, UserCode],
        provenance: dict[str, Any],
    ) -> None:
        self.study = study
        self.dataset = dataset
        self.directory = f"{RESULTS}/{provenance['study']}"
        self.design = design = design_of(study)
        unit_count = dataset.row_count if dataset.cohort is None else int(units_of(dataset.cohort).max()) + 1
        split_count = sum(folds_by_round(design.splits, unit_count))
        # One core's time for a fit of the audited estimator. Its comparators take about as long again.
        fit_seconds = 0.7 + 0.012 * dataset.value_count**0.5
        estimators = [BASELINES[name] for name in dict.fromkeys(["auto", "blend", *design.compared])]

        code = hash_job_code("audit_folds", *estimators, loads_estimators=True)
        self.folds = AuditStep(dataset, replace(design, reference={}), code, 2 * fit_seconds)
        self.fold_blocks = self.folds.list_blocks("audited", split_count, _FOLD_JOB_SECONDS)

        recipes = swept_recipes(study)
        fits = [NetworkFit(dataset, (recipe,), user_code.get(recipe.model)) for recipe in recipes]
        width_design = Design(splits=design.splits, kaplan_meier_weights=design.kaplan_meier_weights)
        code = hash_job_code("audit_widths", *(entry for fit in fits for entry in fit.model_entries))
        seconds = sum(fit.estimate(range(1)).max_seconds for fit in fits)
        self.widths = AuditStep(
            dataset, width_design, [code, *(c.key for c in user_code.values())], seconds, recipes
        )
        self.width_blocks = self.widths.list_blocks(
            "swept", swept_splits(dataset, split_count), _WIDTH_JOB_SECONDS
        )

        model_design = replace(design, rivals=(), splits=Design.splits)
        code = hash_job_code("audit_model", *estimators[:2], loads_estimators=True)
        self.model = AuditStep(dataset, model_design, code, 1.5 * fit_seconds)
        self.model_path = f"{STORE}/fitted/{dataset.name}-{self.model.key}.npz"

        # A report is shared, so it records only the name of the cohort's file.
        description = provenance["datasets"][dataset.name]
        description |= {"path": PurePath(description["path"]).name} if "path" in description else {}
        self.provenance: dict[str, Any] = provenance | {"cells": []}
        code = hash_report_code("audit_report")
        self.key = compute_hash(list(self.estimate_jobs()), asdict(design), self.provenance, code)

    def estimate_reporting(self) -> Estimate:
        return Estimate(5 + self.dataset.row_count * 3e-4, self.model.estimate(range(1)).memory_mb)

    def estimate_jobs(self) -> dict[str, Estimate]:
        """By each job's first output, with the page last."""
        cohort_paths = [self.dataset.get_cohort_path(range(1), for_report) for for_report in (False, True)]
        return {
            **dict.fromkeys(cohort_paths, self.dataset.estimate(range(1))),
            **{path: self.folds.estimate(splits) for path, splits in self.fold_blocks.items()},
            **{path: self.widths.estimate(splits) for path, splits in self.width_blocks.items()},
            self.model_path: self.model.estimate(range(1)),
            f"{self.directory}/report.html": self.estimate_reporting(),
        }
