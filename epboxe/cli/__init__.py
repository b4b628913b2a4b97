"""The `epboxe` command.

Results go to standard output in UTF-8, and all messages to standard error. Each command imports what it needs when it
runs, so that `--help` and usage errors respond at once.
"""

import io
import logging
import signal
import sys
from functools import partial
from typing import Annotated

import typer

from epboxe.cli import detection, discovery, evaluation, patterns, placement, taxonomy
from epboxe.cli.exiting import run_and_exit
from epboxe.core.errors import log

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for _module in (discovery, placement, taxonomy, detection, patterns, evaluation):
    app.add_typer(_module.commands)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"epboxe {version('epboxe')}")
        raise typer.Exit


@app.callback()
def declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the hypernyms of terms: what each one is a kind of."""


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    run_and_exit(partial(app, prog_name="epboxe"))


def console() -> None:
    """Run `main` as the console script, which owns its process."""
    # Ctrl-C after the command, while the interpreter shuts down, then ends the process without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    main()
