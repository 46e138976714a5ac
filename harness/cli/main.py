"""The `harness` command."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Annotated

import typer

from harness.base import progress
from harness.base.threads import has_background_work
from harness.base.version import VERSION
from harness.cli.console import BarProgress, PlainProgress, say
from harness.cli.dispatch import function_of
from harness.cli.help import GroupedCommands, GroupedOptions, help_of
from harness.cli.table import COMMANDS
from harness.errors import HarnessError
from harness.workers.loaded import KEPT


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tokenizer-harness {VERSION}")
        raise typer.Exit


def harness(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Compare tokenizers honestly: tokens, loss and cost per language.

    \b
    Examples:
      harness serve
      harness count . --model gpt-5
      harness compare --corpus zh_wiki
      harness cost --corpus docs/ --model gpt-4o
      harness sweep --corpus ko_wiki --dim 768 --body-params 59M
      harness trace aaabdaaabac --merges 3
    """


def _not_run() -> None:
    """Stand in for a command that is only listed."""


def build_app(words: Sequence[str]) -> typer.Typer:
    """Assemble the commands. Only the one in `words` gets its flags, since that imports its job."""
    app = typer.Typer(
        cls=GroupedCommands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        # Plain help needs no further imports, so it answers at once.
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(harness)
    wanted = next((word for word in words if word in COMMANDS), None)
    for name, command in COMMANDS.items():
        function = function_of(command, words) if name == wanted else _not_run
        app.command(name, cls=GroupedOptions, help=help_of(name))(function)
    return app


def run_command(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit code."""
    listener = BarProgress() if sys.stderr.isatty() else PlainProgress()
    progress.listen(listener)
    try:
        with closing(listener):
            app = build_app(arguments)
            # On Windows, typer would expand * and $HOME in every argument, users' text included.
            app(arguments, prog_name="harness", windows_expand_args=False)
    except SystemExit as ending:
        return int(ending.code or 0)
    except HarnessError as error:
        say(f"error: {error}")
        return error.exit_code
    except MemoryError:
        say("error: Out of memory. Lower --max-train-bytes, or give less text.")
        return 3
    return 0


def main() -> None:
    """Set the process up, run the command that it was started with, and exit."""
    # Nothing here gains from BLAS threads, and they spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and vocabularies make many objects and few cycles, so look for cycles seldom.
    gc.set_threshold(100_000)
    KEPT.most = 1
    for stream in (sys.stdout, sys.stderr):
        # Results are always UTF-8. On Windows, help and errors in a pipe would not be.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    stopped_by = 0
    status = 1

    # Registered first, so it runs after the handlers that remove scratch files.
    @atexit.register
    def leave_downloads() -> None:
        """OpenSSL's own clean-up would crash a thread that is still downloading."""
        if has_background_work():
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(status)

    def stop(number: int, frame: object) -> None:
        nonlocal stopped_by
        # A second Ctrl-C must not interrupt the clean-up.
        if not stopped_by:
            stopped_by = number
            # Code that catches a library's crashes lets this one through.
            raise KeyboardInterrupt

    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, stop)
    try:
        status = run_command(sys.argv[1:])
        sys.exit(status)
    finally:
        # Freeing a vocabulary takes up to half a second. In a cycle, it is never freed.
        cycle: list[object] = [KEPT]
        cycle.append(cycle)
        gc.freeze()  # Otherwise Python searches every module for cycles when it exits.
        if stopped_by:
            say("Stopped.")
            # Python would wait for, or crash under, a thread that is still in native code.
            os._exit(128 + stopped_by)
