"""Write the small table of a study's per-seed values that the claims are judged on."""

from pathlib import Path

from survdescent.analysis.claims.seed_values import evidence_of
from survdescent.analysis.results import Results
from survdescent.report.writing import write_csv


def run(output: Path, metrics: str) -> None:
    write_csv(output, evidence_of(Results(Path(metrics).parent)))
