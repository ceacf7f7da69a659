"""A Cox model written out, so that a reader can work out a risk from the page alone."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from survdescent.audit.small_counts import is_rare_level
from survdescent.estimators.coding import Coding
from survdescent.estimators.cox import Cause, CoxPH


def equation_text(model: CoxPH, horizons: Sequence[float]) -> str:
    """A bracket such as `[sex is F]` is 1 if it holds, and otherwise 0."""
    shorthands = _shorthands(model.equation())
    knots = {coding.name: _knots(coding) for coding in model.codings_}
    parts = [
        "\n".join(f"{letter} = {formula}{knots[name]}" for name, (letter, formula) in shorthands.items())
    ]
    for cause, suffix in _suffixes(model).items():
        parts.append(f"score{suffix} = 0\n" + "\n".join(_summands(model.equation(cause), shorthands)))
    if not model.has_competing:
        levels = zip(horizons, model.baseline_hazard(np.array(horizons)), strict=True)
        parts.append("\n".join(f"risk({t:.10g}) = 1 - exp(-{level:.7g} * exp(score))" for t, level in levels))
    return "\n\n".join(filter(None, parts)).replace("= 0\n    + ", "=\n      ").replace("= 0\n", "=\n")


def baseline_table(model: CoxPH, horizons: Sequence[float]) -> pd.DataFrame:
    """Under competing risks an incidence is a sum over time, so it needs the baselines at many times."""
    times = np.array(horizons)
    if model.has_competing:
        times = np.union1d(times, model.baselines_.knots)
        times = times[(times >= model.origin) & (times <= max(horizons))]
    hazards = {
        f"H{suffix}": model.baseline_hazard(times, cause) for cause, suffix in _suffixes(model).items()
    }
    return pd.DataFrame({"time": times} | hazards)


def filled_in(model: CoxPH) -> pd.DataFrame:
    """What stands for a missing value of each feature."""
    lines = []
    for coding in model.codings_:
        if coding.levels is None:
            # The median in full could be one patient's own value.
            decimals = 3 - math.floor(math.log10(coding.scale or 1))
            lines.append((coding.name, f"{round(coding.fill, decimals):.12g}"))
        elif coding.levels:
            lines.append(
                (coding.name, "no level" if coding.flags_missing else coding.levels[int(coding.fill)])
            )
    return pd.DataFrame(lines, columns=["feature", "a_missing_value_is_taken_as"])


def _suffixes(model: CoxPH) -> dict[Cause, str]:
    """What marks each of the model's causes in the names of its score and baseline."""
    return {"event": "", "competing": "_competing"} if model.has_competing else {"event": ""}


def _knots(coding: Coding) -> str:
    """A softened feature's knots are on another scale than its own, and are left to the formula."""
    return "" if coding.softened else f"    # knots at {', '.join(f'{knot:.10g}' for knot in coding.knots)}"


def _shorthands(terms: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """For each curved feature, a letter and the formula that it stands for, which its terms all repeat."""
    curved = terms["feature"].isin(terms.loc[terms["kind"] == "curve", "feature"])
    lines = terms[curved & (terms["kind"] == "line")]
    prefix = next(p for p in ("u", "v", "u_") if not terms["feature"].str.fullmatch(rf"{p}\d+").any())
    return {line.feature: (f"{prefix}{n}", line.formula) for n, line in enumerate(lines.itertuples(), 1)}


def _summands(terms: pd.DataFrame, shorthands: dict[str, tuple[str, str]]) -> Iterator[str]:
    for term in terms.itertuples():
        formula = term.formula
        if term.feature in shorthands and term.kind != "missing":
            letter, written_out = shorthands[term.feature]
            formula = f"({formula.replace(written_out, letter)})" if term.kind == "curve" else letter
            formula = formula.replace(" - (max(", "\n            - (max(")
        if term.coef and not is_rare_level(formula):
            yield f"    {'-' if term.coef < 0 else '+'} {abs(term.coef):.7g} * {formula}"
