"""Where config/, resources/, workflow/ and the rest lie: inside an installed package, or beside src/."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
