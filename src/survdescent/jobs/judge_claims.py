"""Judge the papers' claims, and write them as CSV and as Markdown."""

from pathlib import Path
from typing import Any

import pandas as pd

from survdescent.analysis.claims.rulings import claims_table
from survdescent.analysis.claims.seed_values import LISTED_COLUMNS, Evidence
from survdescent.core.files import write_text
from survdescent.report.claims_page import claims_markdown
from survdescent.report.writing import write_csv


def run(
    output: Path,
    evidence: list[str],
    studies: list[str],
    sections: list[dict[str, Any]],
    numbers: dict[str, Any],
) -> None:
    kinds = dict.fromkeys(LISTED_COLUMNS, str)
    tables = {study: pd.read_csv(path, dtype=kinds) for study, path in zip(studies, evidence, strict=True)}
    table = claims_table(sections, numbers, Evidence(tables))
    write_csv(output.with_suffix(".csv"), table)
    write_text(output, claims_markdown(table))
