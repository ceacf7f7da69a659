"""Fit the audited estimator and its rivals in some splits, and score them."""

from pathlib import Path
from typing import Any

from survdescent.audit.cross_validation import cross_validate
from survdescent.audit.design import Design
from survdescent.audit.tested import write_tested
from survdescent.audit.trial import Trial
from survdescent.jobs.provenance import loaded_versions
from survdescent.jobs.stored_cohort import cohort_in


def run(output: Path, cohort: str, design: dict[str, Any], splits: list[int]) -> None:
    trial = Trial(cohort_in(cohort), Design(**design))
    records = [record for split in splits for record in cross_validate(trial, split)]
    write_tested(output, records, versions=loaded_versions())
