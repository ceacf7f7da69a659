"""Each kind of claim, and the rule that turns our numbers into its verdict."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survdescent.analysis.claims.seed_values import Found, NotRun
from survdescent.analysis.paired import Estimate, mean_interval, welch
from survdescent.analysis.shapes import judge_family
from survdescent.analysis.verdict import ALPHA, LEAST_SEEDS, CurveVerdict, WidthChange

HOLDS, IN_PART, FAILS, INCONCLUSIVE = "holds", "holds in part", "does not hold", "inconclusive"

Claim = Mapping[str, Any]
Find = Callable[[Mapping[str, Any]], Found]  # given changes to the claim's own settings


@dataclass(frozen=True)
class Ruling:
    ours: str
    protocol: str
    verdict: str
    p_value: float | None = None  # of a published value's being like ours, before correction for their number


def under_each(choice: str, rulings: Mapping[str, Ruling]) -> Ruling:
    """One ruling from those under each option of a choice that the paper leaves open."""
    verdicts = {ruling.verdict for ruling in rulings.values()}
    if len(verdicts - {INCONCLUSIVE}) > 1:
        verdict = f"turns on {choice}"
    else:
        verdict = INCONCLUSIVE if INCONCLUSIVE in verdicts else verdicts.pop()
    ours = "\n".join(f"{option}, {one.verdict}: {one.ours}" for option, one in rulings.items())
    return Ruling(ours, next(iter(rulings.values())).protocol, verdict)


def _value(claim: Claim, find: Find) -> Ruling:
    """Holds unless ours differs significantly. The caller corrects for the number of values."""
    found = find({})
    ours = found.by_seed.dropna()
    if len(ours) < LEAST_SEEDS:
        return _descriptive(ours, found)
    mean, sd = ours.mean(), ours.std()
    if found.test_train_ratio is not None:
        # The paper's seeds share one split, so its mean is set against the spread of our splits.
        p_value = mean_interval(ours - claim["mean"], test_train_ratio=1.0).p_value
    else:
        p_value = welch(mean, sd, len(ours), claim["mean"], claim.get("sd", sd), claim["seeds"]).p_value
    return Ruling(_interval(mean_interval(ours, found.test_train_ratio)), found.protocol, HOLDS, p_value)


def _test(claim: Claim, find: Find) -> Ruling:
    """Holds if Welch's test and the paired test both reach the paper's conclusion, in part if one does.

    It takes no more seeds than the paper did, since more could show what those rightly could not.
    """

    def rule(found: Found, first: pd.Series, second: pd.Series) -> Ruling:
        unpaired = welch(first.mean(), first.std(), len(first), second.mean(), second.std(), len(second))
        paired = mean_interval(first - second, found.test_train_ratio)
        published = _direction(claim["t"], claim["significant"])
        agreeing = sum(_direction(one.t, one.p_value < ALPHA) == published for one in (unpaired, paired))
        ours = f"Welch t = {unpaired.t:.2f} on {len(first)} seeds; paired difference {_interval(paired)}"
        return Ruling(ours, found.protocol, (FAILS, IN_PART, HOLDS)[agreeing])

    return _compared(find({}), find(claim["against"]), rule, most_seeds=claim["seeds"])


def _direction(t: float, significant: bool) -> int:
    """A test's conclusion: higher (1), lower (−1), or neither (0)."""
    return int(np.sign(t)) if significant else 0


def _difference(claim: Claim, find: Find) -> Ruling:
    """Holds if the paired difference's interval lies within `between`, and not if it lies outside."""

    def rule(found: Found, first: pd.Series, second: pd.Series) -> Ruling:
        return _within(first - second, found, claim["between"])

    return _compared(find({}), find(claim["against"]), rule)


def _level(claim: Claim, find: Find) -> Ruling:
    """The same, for one cell's value."""
    found = find({})
    values = found.by_seed.dropna()
    if len(values) < LEAST_SEEDS:
        return _descriptive(values, found)
    return _within(values, found, claim["between"])


def _shape(claim: Claim, find: Find) -> Ruling:
    """Holds if the curve has one of the claim's `shapes`, and in part if it has one of those in `partly`."""
    found, verdict = _judged(claim, find)
    outcomes = dict.fromkeys(claim.get("partly", ()), IN_PART) | dict.fromkeys(claim["shapes"], HOLDS)
    outcome = outcomes.get(verdict.shape, INCONCLUSIVE if verdict.shape == INCONCLUSIVE else FAILS)
    return Ruling(_course(verdict), found.protocol, outcome)


def _second_descent(claim: Claim, find: Find) -> Ruling:
    """Holds if the curve worsens and then recovers, in full or not."""
    found, verdict = _judged(claim, find)
    if verdict.shape == INCONCLUSIVE:
        return Ruling(_course(verdict), found.protocol, INCONCLUSIVE)
    return Ruling(_course(verdict), found.protocol, HOLDS if verdict.basis.descends_again else FAILS)


def _bound(claim: Claim, find: Find) -> Ruling:
    """Each value is the share of one network's checks that passed."""
    found = find({})
    shares = found.by_seed.dropna()
    passed = int((shares == 1).sum())
    ours = f"met at every check in {passed} of {len(shares)} networks"
    return Ruling(ours, found.protocol, HOLDS if passed == len(shares) else FAILS)


KINDS: dict[str, Callable[[Claim, Find], Ruling]] = {
    "value": _value,
    "test": _test,
    "difference": _difference,
    "level": _level,
    "shape": _shape,
    "second_descent": _second_descent,
    "bound": _bound,
}


def _judged(claim: Claim, find: Find) -> tuple[Found, CurveVerdict]:
    """With Holm's correction across the claim's curve and those of its `family` that were run."""
    curves = [find({})]
    for settings in claim["family"]:
        with suppress(NotRun):
            curves.append(find(settings))
    return curves[0], judge_family(curves, claim["of"]["metric"])[0]


def _course(verdict: CurveVerdict) -> str:
    """The verdict's reason, short enough for a table."""
    if verdict.living is not None and verdict.living.tested:
        return f"on the {verdict.living.seeds} seeds with no dead network: {_course(verdict.living)}"
    if not verdict.tested:
        return "too few seeds or widths to test"
    if verdict.rise is None or not verdict.rise.shown:
        steps = [f"no worsening shown, and at most {verdict.possible_rise:.3f}"]
    else:
        steps = [f"worse by {_interval(verdict.rise)} from width {verdict.first_optimum} to {verdict.peak}"]
        if verdict.recovery is not None and verdict.gap is not None:
            doubt = "" if verdict.recovery.shown else ", not significant"
            steps += [f"better by {_interval(verdict.recovery)} at {verdict.best_after_peak}{doubt}"]
            steps += [f"gap {_interval(verdict.gap)}"]
    if verdict.living is not None:
        steps += [f"only {verdict.living.seeds} seeds have no dead network"]
    return "; ".join(steps)


def _compared(
    one: Found,
    other: Found,
    rule: Callable[[Found, pd.Series, pd.Series], Ruling],
    most_seeds: int | None = None,
) -> Ruling:
    """By `rule` on the seeds that both sides have, and again without those that have a dead network."""
    found = min(one, other, key=lambda side: len(side.by_seed))
    both = pd.DataFrame({"first": one.by_seed, "second": other.by_seed}).dropna().iloc[:most_seeds]
    if len(both) < LEAST_SEEDS:
        return _descriptive(both["first"] - both["second"], found)
    of_all = rule(found, both["first"], both["second"])
    living = both.drop(index=[*one.dead_seeds, *other.dead_seeds], errors="ignore")
    if len(living) == len(both):
        return of_all
    # This only checks a verdict that had enough seeds, and its interval widens as seeds are lost.
    of_living = (
        rule(found, living["first"], living["second"])
        if len(living) > 1
        else _descriptive(living["first"] - living["second"], found)
    )
    return under_each("dead networks", {"All seeds": of_all, f"The {len(living)} living": of_living})


def _within(values: pd.Series, found: Found, between: list[float]) -> Ruling:
    (low, high), estimate = between, mean_interval(values, found.test_train_ratio)
    if low <= estimate.low and estimate.high <= high:
        verdict = HOLDS
    else:
        verdict = FAILS if estimate.high < low or estimate.low > high else INCONCLUSIVE
    return Ruling(_interval(estimate), found.protocol, verdict)


def _descriptive(values: pd.Series, found: Found) -> Ruling:
    return Ruling(f"{values.mean():.3f}" if len(values) else "no value", found.protocol, INCONCLUSIVE)


def _interval(estimate: Estimate | WidthChange) -> str:
    centre = estimate.mean if isinstance(estimate, Estimate) else estimate.size
    digits = 3 if abs(centre) < 1 else 2
    return f"{centre:z.{digits}f} ({estimate.low:z.{digits}f} to {estimate.high:z.{digits}f})"
