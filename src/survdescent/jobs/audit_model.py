"""Fit an audit's model on all rows, and describe it."""

from pathlib import Path
from typing import Any

from survdescent.audit.design import Design
from survdescent.audit.final_model import fit_final_model
from survdescent.audit.trial import Trial
from survdescent.jobs.provenance import loaded_versions
from survdescent.jobs.stored_cohort import cohort_in


def run(output: Path, cohort: str, design: dict[str, Any]) -> None:
    fit_final_model(Trial(cohort_in(cohort), Design(**design))).write(output, versions=loaded_versions())
