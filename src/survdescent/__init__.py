"""What network size does to survival models, and which model to trust on a cohort."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from os import PathLike

    from survdescent.estimators.auto import AutoSurvival
    from survdescent.estimators.base import Estimator
    from survdescent.estimators.blend import Blend
    from survdescent.estimators.boosted import BoostedSurvival
    from survdescent.estimators.cox import CoxPH
    from survdescent.estimators.kaplan_meier import KaplanMeier
    from survdescent.estimators.neural import NeuralSurvival

__version__ = "0.3.0"
__all__ = ["AutoSurvival", "Blend", "BoostedSurvival", "CoxPH", "KaplanMeier", "NeuralSurvival", "load"]

# Each is imported on first use, so that importing the package loads no library.
_MODULES = {
    "AutoSurvival": "auto",
    "Blend": "blend",
    "BoostedSurvival": "boosted",
    "CoxPH": "cox",
    "KaplanMeier": "kaplan_meier",
    "NeuralSurvival": "neural",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'survdescent' has no attribute {name!r}")
    return getattr(import_module(f"survdescent.estimators.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def load(path: "str | PathLike[str]") -> "Estimator":
    """Open a saved model, such as an audit's `results/audit/model`."""
    from pathlib import Path

    from survdescent.estimators.storage import load_model

    return load_model(Path(path).expanduser())
