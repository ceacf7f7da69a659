"""A cell is a dataset and one way to fit it. A fit is the cells that share a job, and so an archive."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from survdescent.core.plugins import model_label
from survdescent.core.recipe import Recipe
from survdescent.core.registry import BASELINES, MODELS, Entry
from survdescent.core.store import STORE
from survdescent.models.architecture import Architecture
from survdescent.planning.code_hash import compute_hash, hash_job_code
from survdescent.planning.datasets import DatasetSpec, format_seeds
from survdescent.planning.resources import Estimate
from survdescent.planning.user_code import UserCode

# One core of a recent server processor.
_FLOPS = 70e9
_SECONDS_PER_ROW = 1.2e-7
_SECONDS_PER_VALUE = 2e-9
_BASELINE_SECONDS_PER_ROW = {
    "cox_splines": 1e-4,
    "boosted": 3e-4,
    "random_survival_forest": 5e-4,
    "pycox_recipe": 5e-4,
    "networks": 1e-3,
    "blend": 1.5e-3,
    "auto": 1.5e-3,
}
# A stopping rule is expected to end training after this multiple of its `patience`.
_PATIENCE_MULTIPLE = 10
# Python, torch, and the two Snakemake processes that SLURM's plugin keeps beside a job. CUDA's libraries
# and its context come on top.
_PROCESS_MB = {"cpu": 1200, "cuda": 4000}


@dataclass(frozen=True)
class NetworkFit:
    """`recipes` has one cell's settings, or those of several that differ only in a pooled learning rate."""

    dataset: DatasetSpec
    recipes: tuple[Recipe, ...]
    user_code: UserCode | None = None

    @property
    def recipe(self) -> Recipe:
        return self.recipes[0]

    @property
    def model_entries(self) -> list[Entry]:
        return [] if self.user_code else [MODELS[self.recipe.model]]

    @cached_property
    def trained_recipes(self) -> list[dict[str, Any]]:
        """Two values of `precision` that mean the same arithmetic share one training."""
        return [asdict(replace(recipe, precision=recipe.arithmetic)) for recipe in self.recipes]

    @cached_property
    def key(self) -> str:
        code = hash_job_code("train", *self.model_entries), self.user_code and self.user_code.key
        return compute_hash(self.dataset.split_key, self.trained_recipes, code)

    @property
    def name(self) -> str:
        model = model_label(self.recipe.model) if self.user_code else self.recipe.model
        return f"{self.dataset.name}-{model}-d{self.recipe.depth}-w{self.recipe.width}-{self.key}"

    @cached_property
    def cells(self) -> list[dict[str, Any]]:
        """For each recipe: the name and precision that label its scores, and its section of the archive."""
        precision = self.recipe.precision
        name = self.name if precision == self.recipe.arithmetic else f"{self.name}-{precision}"
        if len(self.recipes) == 1:
            return [{"cell": name, "precision": precision}]
        return [
            {"cell": f"{name}-lr{recipe.learning_rate}", "precision": precision, "section": index}
            for index, recipe in enumerate(self.recipes)
        ]

    @cached_property
    def architecture(self) -> Architecture:
        output_count = self.recipe.options.get("intervals", 1) * self.dataset.cause_count
        return Architecture(self.dataset.input_count, self.recipe.width, self.recipe.depth, output_count)

    @property
    def seeds_per_job(self) -> int:
        """Narrow networks are fast only in large stacks; wide ones are better spread over jobs."""
        parameter_count = self.architecture.parameters
        seed_count = 20 if parameter_count <= 10_000 else 10 if parameter_count <= 100_000 else 5
        return min(seed_count, self.dataset.seeds_per_file)

    def get_path(self, seeds: range) -> str:
        return f"{STORE}/trained/{self.name}/{format_seeds(seeds)}.npz"

    def count_members(self, seeds: range) -> int:
        return len(seeds) * len(self.recipes) * self.recipe.ensemble

    def estimate(self, seeds: range, device: str = "cpu") -> Estimate:
        recipe = self.recipe
        shape = self.architecture
        rows = self.dataset.train_row_count
        step_count = math.ceil(rows / recipe.batch_size)
        values = rows * (shape.depth * shape.width + 4 * shape.outputs) + step_count * shape.parameters
        epoch_seconds = (
            rows * (6 * shape.parameters / _FLOPS + _SECONDS_PER_ROW) + values * _SECONDS_PER_VALUE
        )
        likely_epochs = _PATIENCE_MULTIPLE * recipe.stop.patience if recipe.stop else recipe.epochs
        # A GPU trains all members together, so the host holds all their kept outputs.
        resident_count = self.count_members(seeds) if device == "cuda" else 1
        memory = (resident_count + 2) * self._estimate_output_bytes() + 12 * self.dataset.value_count * len(
            seeds
        )
        memory += resident_count * self._estimate_state_bytes()
        return Estimate(
            self.count_members(seeds) * recipe.epochs * epoch_seconds,
            _PROCESS_MB[device] + memory // 10**6,
            min(likely_epochs / recipe.epochs, 1.0),
        )

    def estimate_scoring(self, seeds: range) -> Estimate:
        seconds = self.count_members(seeds) * self.dataset.row_count * 3e-6 * (10 + self.recipe.kept_epochs)
        return Estimate(seconds, self.estimate(seeds).memory_mb)

    def estimate_disk_bytes(self, seeds: range) -> int:
        return self.count_members(seeds) * self._estimate_output_bytes()

    def estimate_gpu_bytes(self, seeds: range) -> int:
        return self.count_members(seeds) * self._estimate_state_bytes()

    def _estimate_state_bytes(self) -> int:
        return 32 * self.architecture.parameters + 8 * self.dataset.value_count

    def _estimate_output_bytes(self) -> int:
        recipe = self.recipe
        shape = self.architecture
        value_count = self.dataset.row_count * shape.outputs + recipe.keep_weights * shape.parameters
        epoch_count = min(recipe.kept_epochs, recipe.epochs) + len(recipe.plateaus)
        return epoch_count * value_count * (8 if recipe.precision == "float64" else 4)


@dataclass(frozen=True)
class BaselineFit:
    dataset: DatasetSpec
    baseline: str

    @cached_property
    def key(self) -> str:
        code = hash_job_code("fit_baseline", BASELINES[self.baseline], loads_estimators=True)
        return compute_hash(self.dataset.split_key, self.baseline, code)

    @property
    def name(self) -> str:
        return f"{self.dataset.name}-{self.baseline}-{self.key}"

    @property
    def cells(self) -> list[dict[str, Any]]:
        return [{"cell": self.name}]

    @property
    def seeds_per_job(self) -> int:
        """Seeds share only a job's start-up, which is negligible for a large cohort."""
        return self.dataset.seeds_per_file if self.dataset.value_count <= 1_000_000 else 1

    def get_path(self, seeds: range) -> str:
        return f"{STORE}/baselines/{self.name}/{format_seeds(seeds)}.npz"

    def estimate(self, seeds: range, device: str = "cpu") -> Estimate:
        rows = self.dataset.row_count
        seconds = len(seeds) * rows * _BASELINE_SECONDS_PER_ROW.get(self.baseline, 1e-5)
        return Estimate(seconds, 1500 + rows * (3000 + 40 * self.dataset.input_count) // 10**6)

    def estimate_scoring(self, seeds: range) -> Estimate:
        return Estimate(len(seeds) * self.dataset.row_count * 3e-5, self.estimate(seeds).memory_mb)

    def estimate_disk_bytes(self, seeds: range) -> int:
        return len(seeds) * self.dataset.row_count * 8 * 64


Fit = NetworkFit | BaselineFit
