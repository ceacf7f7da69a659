"""Whatever predicts: fitted on rows, it gives curves for any other rows, and says how it is stored."""

from typing import TYPE_CHECKING

from survdescent.core.registry import BASELINES

if TYPE_CHECKING:
    from survdescent.estimators.base import Estimator


def make_estimator(name: str) -> "Estimator":
    """An unfitted estimator, by its name in the registry."""
    return BASELINES[name].load()()
