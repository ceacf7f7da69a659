"""Commands that drive the packaged workflow."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import typer
from typer.core import TyperCommand

from survdescent.cli.init import CONFIG_FILE, init
from survdescent.cli.plan import plan
from survdescent.config.bundle import BUNDLE


def run_snakemake(options: Sequence[str]) -> int:
    """On all cores, unless `options` say otherwise."""
    options = [word for option in options for word in _split_profile(option)]
    for place, option in enumerate(options[:-1]):
        name = options[place + 1]
        packaged = BUNDLE / "profiles" / name.removeprefix("profiles/")
        if option == "--profile" and packaged.is_dir() and not Path(name).is_dir():
            options[place + 1] = str(packaged)
    cores = [] if any(word.startswith(("-j", "--jobs", "--profile")) for word in options) else ["--cores=all"]
    workflow = [*_default_options(), f"--snakefile={BUNDLE}/workflow/Snakefile", "--workflow-profile=none"]
    command = [sys.executable, "-m", "snakemake", *cores, *workflow, *options]
    with _provide_cache_directory() as environment, subprocess.Popen(command, env=environment) as snakemake:
        # Snakemake must get to stop its jobs and unlock the folder. Ctrl-C reaches it without our help.
        interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
        terminate = signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
        try:
            return snakemake.wait()
        finally:
            signal.signal(signal.SIGINT, interrupt)
            signal.signal(signal.SIGTERM, terminate)


@contextmanager
def _provide_cache_directory() -> Iterator[dict[str, str]]:
    """Yield the environment for Snakemake, which fails if it cannot write to the user's cache directory."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "snakemake")
    with TemporaryDirectory() as temporary:
        try:
            cache.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=cache).close()
            overrides = {}
        except OSError:
            overrides = {"XDG_CACHE_HOME": temporary, "MPLCONFIGDIR": temporary}
        yield {**os.environ, **overrides}


def _default_options() -> list[str]:
    """Those of the default profile. Snakemake would announce the profile itself, even in a quiet run."""
    import yaml

    options = []
    for name, value in yaml.safe_load((BUNDLE / "profiles/default/config.yaml").read_bytes()).items():
        values = value if isinstance(value, list) else [value]
        options += [f"--{name}", *(str(word) for word in values if word is not True)]
    return options


def _split_profile(option: str) -> list[str]:
    return option.split("=", 1) if option.startswith("--profile=") else [option]


def run(context: typer.Context) -> None:
    """Run the studies in this folder's config.yaml, or else the default study.

    All options go to Snakemake (-h lists them). --profile slurm and --profile gpu are built in.
    """
    from survdescent.config.yaml_file import load_yaml_file

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, action="extend")
    named = parser.parse_known_args(context.args)[0].configfile
    found = [CONFIG_FILE] if named is None and CONFIG_FILE.is_file() else []
    for path in named or found:
        load_yaml_file(path)  # Snakemake's own loader has no limit on nesting or aliases.
    raise typer.Exit(run_snakemake([*(f"--configfile={path}" for path in found), *context.args]))


class _Verbatim(TyperCommand):
    """Leaves its arguments as typed, `--` included."""

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        super().parse_args(context, ["--help"] if "--help" in arguments else [])
        context.args = arguments
        return arguments


def register(app: typer.Typer) -> None:
    app.command()(init)
    app.command()(plan)
    app.command(cls=_Verbatim, options_metavar="[SNAKEMAKE OPTIONS]")(run)
