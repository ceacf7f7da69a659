"""Everything in an audit's results folder: the page, the model, the answer, and files for a paper."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd

from survdescent.analysis.collection import METRICS_COLUMNS
from survdescent.analysis.results import RESULTS_FORMAT
from survdescent.audit.answer import Answer, answer_of, first_screen
from survdescent.audit.cohort_section import cohort_section
from survdescent.audit.comparison import comparison_section
from survdescent.audit.contents import Contents
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.model_section import model_section
from survdescent.audit.own_files import replacing_own_files
from survdescent.audit.paper_section import paper_section
from survdescent.audit.ratio_section import ratio_section
from survdescent.audit.trial import SCORES
from survdescent.audit.validation_figures import calibration_figure
from survdescent.audit.validation_sections import validation_sections
from survdescent.audit.width_curves import width_section
from survdescent.core.files import whole_file, write_text
from survdescent.report import theme
from survdescent.report.document import (
    Beside,
    Box,
    Content,
    Facts,
    Items,
    Mono,
    Page,
    PageSection,
    Picture,
    Strong,
    Text,
)
from survdescent.report.settings_listing import resolved_settings
from survdescent.report.writing import write_csv


def write_results(contents: Contents, folder: Path) -> None:
    answer, metrics = answer_of(contents), scores_by_split(contents)
    page, exhibits = audit_page(contents, answer)
    used = {"devices": ["cpu"], "arithmetic": sorted(metrics["arithmetic"].dropna().unique())}
    provenance = contents.provenance | used | {"format": RESULTS_FORMAT}
    with replacing_own_files(folder) as scratch:
        for name, content in contents.saved.files.items():
            with whole_file(scratch / "model" / name) as file:
                file.write_bytes(content)
        for exhibit in exhibits:
            exhibit.write(scratch)
        if contents.saved.equation:
            write_text(scratch / "tables/equation.txt", contents.saved.equation + "\n")
        write_csv(scratch / "metrics.csv", metrics, float_format=None)
        write_text(scratch / "provenance.json", json.dumps(provenance, indent=1))
        write_text(scratch / "answer.json", json.dumps(vars(answer), indent=1))
        write_text(scratch / "report.html", page.html())


def audit_page(contents: Contents, answer: Answer) -> tuple[Page, list[Exhibit]]:
    """For the clinician first, and then for the methodologist."""
    sections, exhibits = validation_sections(contents.validation, contents.time_label)
    held_out = Text("Cross-validated: each row's prediction is from a model that was fitted without it.")
    sections[0] = replace(sections[0], blocks=[held_out, *sections[0].blocks])
    cohort, of_cohort = cohort_section(contents)
    sections, exhibits = [cohort, *sections], exhibits + of_cohort
    for make in (model_section, ratio_section, comparison_section, width_section, paper_section):
        section, own = make(contents)
        sections.append(section)
        exhibits += own
    sections.append(_settings_section(contents))
    title = contents.settings["title"] or f"Audit of {contents.dataset['label'] or contents.dataset_name}"
    return Page(title, _opening(contents, answer), sections), exhibits


def _opening(contents: Contents, answer: Answer) -> list[Content]:
    blocks: list[Content] = []
    if answer.warnings:
        warning = Strong("The file was accepted as it is. If it should not have been, trust no score below.")
        blocks.append(Box("warning", [Text(warning), Items(answer.warnings)]))
    box = Box("answer", [Text(Strong(answer.headline), style="lead"), Facts(first_screen(contents))])
    if isinstance(contents.main_horizon.calibration, str):
        return [*blocks, box]
    caption = "On patients that the model had not seen. On the diagonal, predicted risks come true."
    svg = theme.as_svg(calibration_figure([contents.main_horizon]))
    return [*blocks, Beside([box, Picture.of_svg(svg, "Observed against predicted risk", caption)])]


def _settings_section(contents: Contents) -> PageSection:
    provenance, credit = contents.provenance, contents.dataset["credit"]
    libraries = dict.fromkeys(name for line in provenance["versions"] for name in line.split(", "))
    blocks: list[Content] = [
        *([Text(f"Data: {credit}.", style="caption")] if credit else []),
        Text(", ".join(libraries), style="aside"),
        resolved_settings(provenance),
        Text(
            "Every split's scores are in ",
            Mono("metrics.csv"),
            ", and each figure's values under ",
            Mono("tables"),
            ".",
            style="aside",
        ),
    ]
    return PageSection("provenance", "Settings and versions", blocks)


def scores_by_split(contents: Contents) -> pd.DataFrame:
    """In the columns of every study's metrics.csv. A split's number is its `seed`."""
    rows = [
        record.facts
        | record.name._asdict()
        | {"width": record.name.width or None, "seed": record.split, "split": "test", "metric": metric}
        | {"value": record.scores.get(metric), "reason": record.reasons.get(metric)}
        for record in contents.findings.records
        for metric in SCORES
    ]
    table = pd.DataFrame(rows).assign(dataset=contents.dataset_name)
    whole = dict.fromkeys(["depth", "width", "parameters", "batch_size"], "Int64")
    return table.reindex(columns=[*METRICS_COLUMNS, "arithmetic", "reason"]).astype(whole)
