"""`survdescent init`: a config file to start from."""

from pathlib import Path

from survdescent.config.bundle import BUNDLE
from survdescent.core.errors import InputError
from survdescent.core.files import write_text

CONFIG_FILE = Path("config.yaml")


def init() -> None:
    """Write a commented config.yaml in this folder."""
    if CONFIG_FILE.exists():
        raise InputError(f"{CONFIG_FILE.absolute()} exists already. Move it away to start afresh.")
    write_text(CONFIG_FILE, (BUNDLE / "resources/starter.yaml").read_text("utf-8"))
    print(f"Wrote {CONFIG_FILE}; {BUNDLE / 'config/README.md'} describes every key.")
    print("Edit it, then see the cost with `survdescent plan` and start with `survdescent run`.")
