"""A study's self-contained HTML report."""

from pathlib import Path

import pandas as pd

from survdescent.analysis.results import Results
from survdescent.report.document import (
    Box,
    Content,
    Facts,
    Folded,
    Items,
    Link,
    Mono,
    Page,
    PageSection,
    PageTable,
    Picture,
    Strong,
    Text,
)
from survdescent.report.labels import dataset_label, label, setting_words
from survdescent.report.settings_listing import resolved_settings
from survdescent.report.study_summary import result_sentences, training_sentence

_MOST_CURVES_UNFOLDED = 8
# Settings that are the same all the way down a table are said once, above it.
_SAID_ONCE = ("depth", "batch_size", "learning_rate", "weight_decay", "split")


def study_page(results: Results) -> Page:
    settings, folder = results.settings, results.folder
    missing = read_study_table(folder, "missing")
    sections = [
        PageSection("departures", "How this run differs from the full protocol", _departures(results)),
        *(_figure_section(folder, name) for name in dict.fromkeys(settings["figures"])),
        *(_table_section(folder, name) for name in dict.fromkeys(settings["tables"])),
        PageSection("missing", "Missing values", _table(folder, "missing") if len(missing) else []),
        PageSection("baselines", "Notes on the baselines", _baseline_notes(results)),
        PageSection("provenance", "Data, settings and versions", _provenance(results)),
    ]
    return Page(settings["title"] or results.provenance["study"], _opening(results), sections)


def read_study_table(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"tables/{name}.csv", keep_default_na=False, na_values=[""])


def _opening(results: Results) -> list[Content]:
    curves: list[Content] = [
        block
        for curve, sentences in result_sentences(results).items()
        for block in (Text(Strong(curve)), Items(sentences))
    ]
    shown, rest = curves[: 2 * _MOST_CURVES_UNFOLDED], curves[2 * _MOST_CURVES_UNFOLDED :]
    if rest:
        shown.append(Folded(f"{len(rest) // 2} more curves", rest))
    blocks: list[Content] = []
    if results.settings["description"]:
        blocks.append(Text(results.settings["description"], style="lead"))
    if shown:
        blocks.append(Box("answer", shown))
    if "verdicts" in results.settings["tables"]:
        blocks.append(
            Text("Values are test means. ", Link("Sizes and tests", "verdicts"), ".", style="aside")
        )
    return [*blocks, Text(training_sentence(results), style="aside")]


def _departures(results: Results) -> list[Content]:
    if not (departures := results.provenance["departures"]):
        return []
    full = Text("The full protocol is the study ", Mono(results.settings["full_protocol"]), ".")
    return [full, PageTable.of(pd.DataFrame(departures))]


def _title_and_caption(folder: Path, name: str) -> list[str]:
    return (folder / f"captions/{name}.txt").read_text(encoding="utf-8").splitlines()


def _figure_section(folder: Path, name: str) -> PageSection:
    title, caption = _title_and_caption(folder, name)
    picture = Picture.of_png(folder / f"figures/{name}.png", title, caption)
    return PageSection(name, title, [picture, Folded("The table behind this figure", _table(folder, name))])


def _table_section(folder: Path, name: str) -> PageSection:
    title, caption = _title_and_caption(folder, name)
    return PageSection(name, title, [Text(caption, style="caption"), *_table(folder, name)])


def _table(folder: Path, name: str) -> list[Content]:
    table = read_study_table(folder, name)
    same = [key for key in _SAID_ONCE if key in table and table[key].nunique() == 1]
    grid = PageTable.of(table.drop(columns=same), file=f"tables/{name}.csv")
    words = [setting_words(key, table[key].dropna().iloc[0]) for key in same]
    return [Text(f"Throughout: {', '.join(words)}.", style="aside"), grid] if same else [grid]


def _baseline_notes(results: Results) -> list[Content]:
    """How each was fitted, or why it was left out."""
    noted = results.members[results.members["note"].fillna("") != ""]
    notes = noted.groupby(["dataset", "model", "note"], sort=False).size().reset_index(name="seeds")
    notes["dataset"] = [dataset_label(results, name) for name in notes["dataset"]]
    return [PageTable.of(notes.assign(model=notes["model"].map(label)))] if len(notes) else []


def _provenance(results: Results) -> list[Content]:
    provenance, sources = results.provenance, results.provenance["datasets"]
    sizes = ["inputs", "train_rows", "train_events", "test_rows"]
    datasets = results.cells.groupby("dataset", sort=False)[sizes].first()
    datasets = datasets.assign(
        description=[dataset_label(results, name) for name in datasets.index],
        checksum=[sources[name]["checksum"][:12] for name in datasets.index],
        credit=[sources[name]["credit"] for name in datasets.index],
    )
    made_with = {name.title(): "; ".join(provenance[name]) for name in ("devices", "arithmetic", "versions")}
    return [
        PageTable.of(datasets.reset_index()),
        Facts(made_with),
        resolved_settings(provenance),
        Text(
            "Every value is in ",
            Mono("metrics.csv"),
            ". ",
            Mono("provenance.json"),
            " names each cell by the hash of its settings, data and code.",
            style="aside",
        ),
    ]
