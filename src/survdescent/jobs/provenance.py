"""The versions, devices and precision behind a result."""

import platform
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_LIBRARIES = (
    *("survdescent", "numpy", "scipy", "torch", "pandas"),
    *("sklearn", "sksurv", "lightgbm", "pycox", "matplotlib"),
)


def loaded_versions() -> str:
    """Of Python and of the libraries that this job has imported."""
    loaded = [f"{name} {sys.modules[name].__version__}" for name in _LIBRARIES if name in sys.modules]
    return ", ".join([f"Python {platform.python_version()}", *loaded])


def made_with(fits: "pd.DataFrame") -> dict[str, Any]:
    """From a row for each fit. Baselines have no device."""
    return {
        "devices": sorted(fits["device"].dropna().unique()),
        "arithmetic": sorted(fits["arithmetic"].dropna().unique()),
        "versions": sorted({*fits["versions"], loaded_versions()}),
    }
