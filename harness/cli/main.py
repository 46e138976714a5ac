"""The `harness` command."""

import os
import signal
import sys
from typing import Annotated

import typer

from harness import progress
from harness.cli import codec, learning, measuring
from harness.cli.output import BarProgress, PlainProgress, say
from harness.errors import HarnessError
from harness.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    # Plain help needs no further imports, so it answers at once.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tokenizer-harness {VERSION}")
        raise typer.Exit


@app.callback()
def harness(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Compare tokenizers honestly: tokens, loss and cost per language.

    \b
    Examples:
      harness compare --corpus zh_wiki
      harness cost --corpus docs/ --model gpt-4o
      harness sweep --corpus ko_wiki --dim 768 --body-params 59M
      harness trace aaabdaaabac --merges 3
    """


for _command in (
    measuring.compare,
    measuring.cost,
    learning.explain,
    measuring.sweep,
    measuring.probe,
    measuring.bpb,
    measuring.train,
    codec.encode,
    codec.decode,
    learning.trace,
    learning.check,
    learning.corpora,
    learning.tokenizers,
):
    app.command()(_command)


def main() -> None:
    # Nothing here gains from BLAS threads, and they spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    listener = BarProgress() if sys.stderr.isatty() else PlainProgress()
    progress.listen(listener)
    stopped_by = 0

    def stop(number: int, frame: object) -> None:
        nonlocal stopped_by
        # A second Ctrl-C must not cut the clean-up short.
        if not stopped_by:
            stopped_by = number
            # Code that catches a library's crashes lets this one through.
            raise KeyboardInterrupt

    for stopping in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stopping, stop)
    try:
        app(prog_name="harness")
    except HarnessError as error:
        listener.close()
        say(f"error: {error}")
        sys.exit(error.exit_code)
    except MemoryError:
        listener.close()
        say("error: Out of memory. Lower --max-train-bytes, or give less text.")
        sys.exit(3)
    finally:
        listener.close()
        if stopped_by:
            say("Stopped.")
            # Python would wait for, or crash under, a thread that is still in native code.
            os._exit(128 + stopped_by)
