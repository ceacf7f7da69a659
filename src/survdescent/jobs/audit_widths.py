"""Train a network of each width in some of an audit's splits, and score it."""

from pathlib import Path
from typing import Any

from survdescent.audit.design import Design
from survdescent.audit.tested import write_tested
from survdescent.audit.trial import Trial
from survdescent.audit.width_sweep import sweep_widths
from survdescent.core.recipe import Recipe
from survdescent.jobs.provenance import loaded_versions
from survdescent.jobs.stored_cohort import cohort_in


def run(
    output: Path, cohort: str, design: dict[str, Any], recipes: list[dict[str, Any]], splits: list[int]
) -> None:
    trial = Trial(cohort_in(cohort), Design(**design))
    records = sweep_widths(trial, splits, [*map(Recipe.from_json, recipes)])
    write_tested(output, records, versions=loaded_versions())
