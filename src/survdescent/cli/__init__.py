"""The `survdescent` command. Each command imports its heavy libraries only when it runs."""

import gc
import sys

import typer

from survdescent.cli import workflow
from survdescent.cli.audit import audit
from survdescent.cli.export import export
from survdescent.cli.inspect import inspect
from survdescent.cli.saved_model import evaluate, predict
from survdescent.core.errors import InputError

app = typer.Typer(
    help="What network size does to survival models, and which model to trust on your cohort.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (inspect, audit, predict, evaluate):
    app.command()(command)
workflow.register(app)
app.command()(export)


def main() -> None:
    # Imports make many objects that all stay, and Python would search them for garbage over and over.
    gc.set_threshold(200_000)
    try:
        app()
    except InputError as error:
        sys.exit(f"Error: {error}")
