"""Hazard ratios and tests by feature, on an audit's page."""

import math

import numpy as np
import pandas as pd

from survdescent.analysis.paired import holm
from survdescent.audit.contents import Contents
from survdescent.audit.exhibits import Exhibit
from survdescent.core.errors import listing
from survdescent.report.document import Content, PageSection, Subheading, Text


def ratio_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    saved, is_plain = contents.saved, "tests" in contents.saved.tables
    title, whose = "Hazard ratios", "Those of the saved model."
    if not saved.ratios_are_its_own:
        title = f"A {'standard' if is_plain else 'shrunken'} Cox model, for comparison"
        whose = "This is not the saved model, but a Cox model with a straight line for each number."
    if not is_plain:
        whose += " There are too many features, for this many events, for an unshrunken fit and its tests."
    exhibits = [ratio_exhibit(contents, "hazard_ratios", title, is_plain)]
    blocks: list[Content] = [Text(whose), *exhibits[0].blocks()]
    if is_plain:
        tests = saved.tables["tests"]
        exhibits.append(Exhibit("cox_tests", "Tests by feature", _on_tests(tests), tests))
        blocks += [Subheading(exhibits[1].title), *exhibits[1].blocks()]
    return PageSection("hazard-ratios", title, blocks), exhibits


def ratio_exhibit(contents: Contents, name: str, title: str, has_intervals: bool) -> Exhibit:
    cohort, table = contents.cohort, contents.saved.tables[name]
    caption = "Each feature is adjusted for the others, and ratios are in its own unit. "
    caption += "They are cause-specific. " if cohort.outcomes.competing is not None else ""
    if not has_intervals:
        caption += "They are shrunk toward 1, and so have no valid interval or p-value."
        return Exhibit(name, title, caption, table.drop(columns=["p", "note"]), form=_ratio_form)
    caption += "The 95% intervals "
    caption += "take rows as independent." if cohort.groups is None else "are robust to groups."
    table = table if table["note"].any() else table.drop(columns="note")
    return Exhibit(name, title, caption, table, form=_ratio_form)


def _ratio_form(ratio: float, low: float, high: float) -> str:
    """A ratio for one unit of a large number is near 1, and needs more digits to say anything."""
    distance = np.nanmax(np.abs(np.array([ratio, low, high]) - 1))
    return "#.3g" if not 0 < distance < 0.1 else f".{min(1 - math.floor(math.log10(distance)), 10)}f"


def _on_tests(tests: pd.DataFrame) -> str:
    text = """Wald's test that a feature has no effect, and the score test that its effect is constant
        over time (as R's cox.zph). """
    features, overall = tests.iloc[:-1].dropna(subset="proportional_hazards_p"), tests.iloc[-1]
    changing = features["feature"][holm(features["proportional_hazards_p"]) < 0.05].map(repr).tolist()
    if changing:
        named = listing(changing)
        return (
            f"{text}After Holm's correction, these change over time, so their ratios are averages: {named}."
        )
    if overall["proportional_hazards_p"] < 0.05:
        return f"{text}Taken together the effects change over time, so read the ratios as averages."
    return f"{text}No effect is shown to change over time."
