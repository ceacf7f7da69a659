"""A study's fits and evaluations, and the provenance that its results record."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from survdescent.config.studies import Study
from survdescent.core.recipe import Recipe
from survdescent.core.registry import CORE_METRICS, FIGURES, METRICS, VARIANTS
from survdescent.core.store import RESULTS, STORE
from survdescent.planning.cells import BaselineFit, Fit, NetworkFit
from survdescent.planning.code_hash import compute_hash, hash_job_code, hash_report_code
from survdescent.planning.datasets import DatasetSpec, format_seeds, split_seeds
from survdescent.planning.resources import Estimate
from survdescent.planning.user_code import UserCode

# Peak memory of `aggregate`: a fixed part, and a part for each row of the scores.
_REPORT_MB = 1500
_BYTES_PER_SCORE = 600


@dataclass(frozen=True)
class Evaluation:
    """The scoring of one network fit, or of all baselines of a dataset."""

    fits: tuple[Fit, ...]
    scoring: dict[str, list[str]]  # the variants, metrics and details

    @property
    def dataset(self) -> DatasetSpec:
        return self.fits[0].dataset

    @cached_property
    def key(self) -> str:
        entries = [VARIANTS[name] for name in self.scoring["variants"]]
        entries += [METRICS[name] for name in self.scoring["metrics"]]
        entries += self.fits[0].model_entries if isinstance(self.fits[0], NetworkFit) else []
        cells = [fit.cells for fit in self.fits]
        return compute_hash(cells, self.scoring, CORE_METRICS, hash_job_code("evaluate", *entries))

    def get_path(self, seeds: range) -> str:
        fit = self.fits[0]
        directory = fit.name if isinstance(fit, NetworkFit) else f"{fit.dataset.name}-baselines"
        return f"{STORE}/scores/{directory}/{format_seeds(seeds)}-{self.key}.parquet"

    def estimate(self, seeds: range) -> Estimate:
        estimates = [fit.estimate_scoring(seeds) for fit in self.fits]
        return Estimate(sum(e.max_seconds for e in estimates), max(e.memory_mb for e in estimates))


class StudyPlan:
    """`fit_blocks` and `score_blocks` have an item for each job: what it computes, and for which seeds."""

    def __init__(
        self,
        study: Study,
        datasets: Mapping[str, DatasetSpec],
        user_code: Mapping[str, UserCode],
        provenance: dict[str, Any],
    ) -> None:
        self.study = study
        self.directory = f"{RESULTS}/{provenance['study']}"
        scoring = {
            "variants": [name for name in VARIANTS if name in ("final", *study.variants)],
            "metrics": [name for name in METRICS if name in (*CORE_METRICS, *study.metrics)],
            "details": sorted({detail for figure in study.figures for detail in FIGURES[figure].options}),
        }
        self.score_blocks: list[tuple[Evaluation, range]] = []
        cell_names: dict[int, str] = {}
        for (name, seed_count, _), models in _group_cells(study, datasets).items():
            models = dict(sorted(models.items(), key=lambda item: getattr(item[1], "learning_rate", 0)))
            recipes = tuple(model for model in models.values() if isinstance(model, Recipe))
            fits: list[Fit] = [BaselineFit(datasets[name], m) for m in models.values() if isinstance(m, str)]
            fits += [NetworkFit(datasets[name], recipes, user_code.get(recipes[0].model))] if recipes else []
            cell_names |= zip(models, (cell["cell"] for fit in fits for cell in fit.cells), strict=True)
            evaluation = Evaluation(tuple(fits), scoring)
            self.score_blocks += product([evaluation], split_seeds(seed_count, fits[0].seeds_per_job))
        self.fit_blocks = [(fit, seeds) for evaluation, seeds in self.score_blocks for fit in evaluation.fits]
        self.score_paths = [evaluation.get_path(seeds) for evaluation, seeds in self.score_blocks]
        plugins = [code for code in user_code.values() if code.source.endswith(".py")]
        self.provenance = provenance | {
            "cells": [cell_names[index] for index in sorted(cell_names)],
            "blocks": list(self._describe_blocks()),
            "plugins": {code.source: os.path.relpath(code.directory) for code in plugins},
        }
        self.key = compute_hash(self.score_paths, self.provenance, hash_report_code("aggregate"))

    def estimate_reporting(self) -> Estimate:
        """Of `aggregate`, and of a figure, table or page, each of which may load all scores."""
        score_count = 0
        for fit, seeds in self.fit_blocks:
            if isinstance(fit, NetworkFit):
                recipe = fit.recipe
                variant_count = len({"final", *self.study.variants}) + len(recipe.plateaus)
                per_member = 200 + 15 * recipe.kept_epochs + 50 * variant_count
                per_member += 100 * variant_count * len(self.score_blocks[0][0].scoring["details"])
                score_count += fit.count_members(seeds) * per_member
        return Estimate(3 + score_count * 1e-5, _REPORT_MB + score_count * _BYTES_PER_SCORE // 10**6)

    def estimate_jobs(self) -> dict[str, Estimate]:
        """By each job's first output, with the page last."""
        jobs: dict[str, Estimate] = {}
        for fit, seeds in self.fit_blocks:
            file_seeds = fit.dataset.get_file_seeds(seeds)
            data_paths = fit.dataset.get_cohort_path(file_seeds), fit.dataset.get_split_path(seeds)
            jobs |= dict.fromkeys(data_paths, fit.dataset.estimate(file_seeds))
            jobs[fit.get_path(seeds)] = fit.estimate(seeds)
        jobs |= {
            evaluation.get_path(seeds): evaluation.estimate(seeds) for evaluation, seeds in self.score_blocks
        }
        names = ["metrics.csv", *(f"figures/{name}.png" for name in self.study.figures)]
        names += [*(f"tables/{name}.tex" for name in self.study.tables), "report.html"]
        return jobs | dict.fromkeys((f"{self.directory}/{name}" for name in names), self.estimate_reporting())

    def _describe_blocks(self) -> Iterator[dict[str, Any]]:
        """The stored files of each cell, for `survdescent export`."""
        for fit, seeds in self.fit_blocks:
            for cell in fit.cells:
                yield {name: value for name, value in cell.items() if name != "precision"} | {
                    "dataset": fit.dataset.name,
                    "seeds": [seeds.start, seeds.stop],
                    "fits": fit.get_path(seeds),
                    "samples": fit.dataset.get_split_path(seeds),
                    "cohorts": fit.dataset.get_cohort_path(fit.dataset.get_file_seeds(seeds)),
                }


def _group_cells(
    study: Study, datasets: Mapping[str, DatasetSpec]
) -> dict[tuple[str, int, str], dict[int, Recipe | str]]:
    """Each evaluation's recipes or baselines by their index in the study, under (dataset, seed count, id)."""
    models: dict[tuple[str, str], Recipe | str] = {}
    seed_counts: dict[tuple[str, str], int] = {}
    for grid in study.resolved_grids():
        for name in grid.datasets:
            baselines = [baseline for baseline in study.baselines if baseline != "true_model"]
            baselines += ["true_model"] if datasets[name].is_simulated else []
            grid_models: list[Recipe | str] = [*grid.recipes(), *baselines]
            for model in grid_models:
                cell = name, repr(model)
                models[cell] = model
                seed_counts[cell] = max(grid.seeds, seed_counts.get(cell, 0))
    groups: dict[tuple[str, int, str], dict[int, Recipe | str]] = {}
    for index, (cell, model) in enumerate(models.items()):
        group = "baselines"
        if isinstance(model, Recipe):
            group = repr(replace(model, learning_rate=0) if "learning_rate" in study.median_over else model)
        groups.setdefault((cell[0], seed_counts[cell], group), {})[index] = model
    return groups
