"""Who was studied: exclusions, case mix, missing values, and what happened to them."""

from collections.abc import Iterator

import numpy as np

from survdescent.audit.case_mix import case_mix, case_mix_table
from survdescent.audit.contents import Contents
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.small_counts import LEAST_SHOWN, count, hidden, is_rare_level, is_small
from survdescent.audit.validation_sections import incidence_exhibit
from survdescent.core.time_grid import last_horizon, rounded
from survdescent.data.cohort import Cohort
from survdescent.evaluation.incidence import incidence_curves
from survdescent.report.document import Content, Items, PageSection, Subheading

MISSING_VALUES = (
    "Missing values were handled within each fit, from its training rows alone: a number was filled with the "
    "median and a category with the commonest level, and a feature missing in 5% or more of those rows also "
    "got an indicator. Intervals take the filled values as known."
)


def cohort_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    cohort = contents.cohort
    caption = f"Counts under {LEAST_SHOWN} are hidden, and so is any that would give one away."
    table = Exhibit("cohort", "The cohort", caption, case_mix_table({"cohort": case_mix(cohort)}))
    exhibits = [table]
    blocks: list[Content] = [Items([*flow(cohort), *_on_values(cohort)]), *table.blocks()]
    # A round end, so that the axis shows no patient's own time.
    end = max(contents.trial.horizons[-1], rounded(np.array([0.95 * last_horizon(cohort.outcomes)]), 2)[0])
    curves = incidence_curves(cohort.outcomes, end, groups=cohort.groups)
    exhibits.append(
        incidence_exhibit("kaplan_meier", "What happened", "All rows.", curves, ["All"], contents.time_label)
    )
    blocks += [Subheading(exhibits[-1].title), *exhibits[-1].blocks()]
    return PageSection("cohort", "Who was studied", blocks), exhibits


def flow(cohort: Cohort) -> Iterator[str]:
    """From the file's rows to those that were used."""
    used, excluded = len(cohort.outcomes), cohort.record.excluded
    if not cohort.dropped:
        yield f"All {used:,} rows were used."
        return
    # The file's own total would give a small count away.
    total = "" if any(map(is_small, excluded.values())) else f", of {used + cohort.dropped:,} in the file"
    yield f"{used:,} rows were used{total}."
    for reason, rows in excluded.items():
        yield f"{count(rows)} rows were excluded, since they had {reason}."


def _on_values(cohort: Cohort) -> Iterator[str]:
    incomplete = int(np.isnan(cohort.features.values).any(1).sum())
    shown = hidden([incomplete, len(cohort.outcomes) - incomplete])[0]
    if not incomplete:
        yield "No feature has a missing value."
    elif any(map(is_small, np.isnan(cohort.features.values).sum(0))):
        yield f"Some rows lack a value. {MISSING_VALUES}"
    else:
        yield f"{shown} rows lack at least one value. {MISSING_VALUES}"
    for note, rows in cohort.record.notes.items():
        yield f"{note.removesuffix('.')} ({count(rows)} rows)."
    if any(is_rare_level(level) for column in cohort.features.columns for level in column.levels or ()):
        yield (
            f"Levels that under {LEAST_SHOWN} rows have were fitted, but neither this page nor the saved "
            "model names them. In a new patient, such a level counts as missing."
        )
