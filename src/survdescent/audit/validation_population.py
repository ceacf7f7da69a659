"""The sentence that says which rows a validation's measures describe."""

from survdescent.audit.small_counts import count, hidden
from survdescent.evaluation.validation import AtHorizon
from survdescent.report.writing import number


def describe_population(horizon: AtHorizon, risk_format: str = ".1%") -> str:
    """Which rows the measures at this horizon describe. Empty if that is every row."""
    scores = horizon.scores
    if not scores.left_out:
        return ""
    scored_count, left_out_count = hidden([scores.rows, scores.left_out])
    predictors = [
        name
        if medians is None
        else f"{name}: median {number(medians[0])}, against {number(medians[1])} in the others"
        for name, medians in horizon.predictor_medians.items()
    ]
    return (
        f"At time {horizon.time:g}, the measures describe only {scored_count} of the "
        f"{scores.rows + scores.left_out:,} rows: those whose follow-up can reach that time, judged by "
        f"{'; '.join(predictors)}. The other {left_out_count} rows, with {count(scores.left_out_events)} "
        "events by then, are not scored. With one censoring curve for all rows (--kaplan-meier-weights), the "
        f"whole cohort's observed risk is {scores.cohort_observed:{risk_format}}."
    )
