"""Write a study's report."""

from pathlib import Path

from survdescent.analysis.results import Results
from survdescent.core.files import write_text
from survdescent.report.study_page import study_page


def run(output: Path, metrics: str, figures: list[str], tables: list[str]) -> None:
    """The study's settings name its figures and tables, so the page finds them by itself."""
    write_text(output, study_page(Results(Path(metrics).parent)).html())
