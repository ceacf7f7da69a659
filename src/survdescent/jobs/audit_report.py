"""Write an audit's model, metrics, figures, tables and page. One job, since each start costs seconds."""

import gc
from pathlib import Path
from typing import Any

from survdescent.audit.contents import Contents
from survdescent.audit.described import Described
from survdescent.audit.design import Design
from survdescent.audit.findings import Findings
from survdescent.audit.results import write_results
from survdescent.audit.tested import SplitRecord, read_tested
from survdescent.audit.trial import Trial
from survdescent.core.files import Archive
from survdescent.jobs.provenance import loaded_versions
from survdescent.jobs.stored_cohort import cohort_in


def run(
    output: Path,
    cohort: str,
    folds: list[str],
    widths: list[str],
    model: str,
    design: dict[str, Any],
    provenance: dict[str, Any],
) -> None:
    # Drawing makes millions of small objects, and searching them for garbage takes a tenth of this job.
    gc.set_threshold(200_000)
    records: list[SplitRecord] = []
    with Archive(Path(model)) as archive:
        saved, versions = Described.read(archive), {archive.header["versions"], loaded_versions()}
    for path in (*folds, *widths):
        with Archive(Path(path)) as archive:
            records += read_tested(archive)
            versions.add(archive.header["versions"])
    findings = Findings(Trial(cohort_in(cohort), Design(**design)), records)
    write_results(Contents(findings, saved, provenance | {"versions": sorted(versions)}), output.parent)
