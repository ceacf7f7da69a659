"""What a paper needs besides the results: the sample size, a methods paragraph, and TRIPOD+AI."""

import pandas as pd

from survdescent import __version__
from survdescent.audit.answer import event_in_words
from survdescent.audit.cohort_section import MISSING_VALUES, flow
from survdescent.audit.contents import Contents, in_words, model_in_words
from survdescent.audit.exhibits import Exhibit
from survdescent.audit.folds import folds_by_round, units_of
from survdescent.audit.names import AUDITED
from survdescent.core.errors import counted
from survdescent.report.document import Content, Items, Link, PageSection, Subheading, Text

_BLEND = (
    "a weighted mean of a shrunken Cox model with restricted cubic splines, gradient-boosted trees and an "
    "ensemble of neural networks, with weights and stopping set by held-out likelihood in the training rows"
)
_MODELS = {
    "auto": f"{_BLEND}, or that Cox model alone where blending gained nothing",
    "blend": _BLEND,
    "cox": "a Cox proportional hazards model, with Efron's rule for ties and a linear term for each number",
    "splines": "a Cox proportional hazards model, with Efron's rule for ties and a restricted cubic spline "
    "with four knots for each number that took eight or more values",
}

# By item: what this page gives, and the section that has it.
_ANSWERED = (
    ("7, 11", "how values were read, and how missing ones were handled", "cohort"),
    ("10", "whether the cohort is large enough", "paper"),
    ("12a to 12c, 12e, 13", "the splits, the model and the measures; no rows were resampled", "paper"),
    ("12g, 15, 22", "what the model gives, and how to get a prediction", "model"),
    ("20a, 20b, 21", "the rows excluded, and the numbers and make-up of those used", "cohort"),
    ("23a", "performance with intervals", "performance"),
)
_BY_LEVEL = "performance within sites or demographic groups"
_LEFT_TO_AUTHORS = (
    "1 to 4: title, abstract, background and aims.",
    "5, 6: where and when the data were collected, who was eligible, and how they were treated.",
    "8, 9: how the outcome and the features were defined, chosen and measured, by whom, and whether blind.",
    "14: what was done about fairness.",
    "17 to 19: ethics, funding, conflicts, protocol, registration, sharing, and patients' involvement.",
    "25 to 27: interpretation, limitations, and how the model would be used in care.",
    "12f, 16, 20c, 24: validation elsewhere, and any updating. The evaluate command reports on the first.",
)


def paper_section(contents: Contents) -> tuple[PageSection, list[Exhibit]]:
    size = _sample_size(contents)
    answered = [Text(f"{items}: ", Link(what, section), ".") for items, what, section in _ANSWERED]
    left = list(_LEFT_TO_AUTHORS)
    if contents.validation.by:
        answered.append(
            Text("12d, 23b, in part: ", Link(f"performance by {contents.validation.by}", "subgroups"), ".")
        )
    else:
        left.append(f"12d, 23b: {_BY_LEVEL}, which --by COLUMN adds to this page.")
    blocks: list[Content] = [
        Subheading("Methods"),
        *map(Text, methods(contents)),
        Subheading(size.title),
        *size.blocks(),
        Subheading("TRIPOD+AI items that this page answers"),
        Items(answered),
        Subheading("TRIPOD+AI items that are the authors' to write"),
        Items(left),
    ]
    return PageSection("paper", "For a paper", blocks), [size]


def _sample_size(contents: Contents) -> Exhibit:
    size, parameters, outcomes = contents.sample_size, contents.saved.parameters, contents.cohort.outcomes
    source = (
        "15% of the highest possible, which is assumed"
        if size.assumed
        else "this cohort's, less its optimism"
    )
    caption = f"""Riley's criteria for an unshrunken Cox model with {parameters:,} parameters, beside this
        cohort's {len(outcomes):,} rows. They use a Cox-Snell R² of {size.r_squared:.3f} ({source}), and the
        risk by time {contents.trial.horizons[-1]:g} under a constant hazard. They take rows as independent,
        and a more flexible model needs at least as many."""
    table: pd.DataFrame = size.table.astype({"rows_needed": float})
    return Exhibit("sample_size", "Sample size", caption, table)


def methods(contents: Contents) -> list[str]:
    """Paragraphs."""
    cohort, trial, findings = contents.cohort, contents.trial, contents.findings
    outcomes, features = cohort.outcomes, len(cohort.features.columns)
    model = [
        f"We developed a model of the risk of {event_in_words(contents)} by "
        f"{contents.when(*trial.horizons)}, from {counted(features, 'feature')}, none of which "
        "was removed by selection.",
        *flow(cohort),
        f"The procedure fitted {_MODELS[trial.design.model]}.",
        f"The final model, fitted on all rows, was {model_in_words(contents.saved.label)}.",
    ]
    if outcomes.competing is not None:
        model.append("Each cause had its own hazard, and the two were combined into a cumulative incidence.")
    if outcomes.entry is not None:
        model.append(
            "Patients were at risk only after their entry. The model's risks are for those free of "
            f"events at time {contents.saved.origin:g}, and were validated from time {trial.origin:g}."
        )
    if pd.isna(cohort.features.values).any():
        model.append(MISSING_VALUES)
    rounds = folds_by_round(trial.design.splits, units_of(cohort).max() + 1)
    repeated = f", repeated {len(rounds)} times for the comparisons" if len(rounds) > 1 else ""
    rivals = [name.label for name in findings.names if not name.width and name != AUDITED]
    validation = [
        f"The whole procedure was validated by {rounds[0]}-fold cross-validation{repeated}, with folds "
        f"balanced on status and time{'' if cohort.groups is None else ', and each group kept whole'}.",
        "On the pooled test predictions we measured Uno's C, the time-dependent AUC, the Brier score, "
        "observed over expected events, the calibration slope, the integrated calibration index and net "
        "benefit.",
        f"The 95% intervals {'take rows as independent' if cohort.groups is None else 'allow for groups'}, "
        "and the fitted models as given.",
        "The models take censoring to be unrelated to risk, given the features. For the scores: "
        + contents.validation.weights,
        f"The procedure was compared, by the integrated Brier score and the test log-likelihood, "
        f"with {in_words(rivals)}.",
        f"All analyses used survdescent {__version__}.",
    ]
    return [" ".join(model), " ".join(validation)]
