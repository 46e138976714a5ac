"""The commands that show how things work, and check that they still do."""

import re
from functools import partial
from typing import Annotated

from typer import Argument, Option

import harness
from harness.base.option import fraction
from harness.cli.console import show, write
from harness.cli.flags import FormatFlag, flag
from harness.errors import InputError


def trace(
    text: Annotated[
        str | None, Argument(help="The text to learn from.", show_default=False)
    ] = None,
    merges: Annotated[int, Option(help="How many rounds to run.", metavar="N")] = 10,
    encode: Annotated[list[str] | None, flag("Then encode this. Repeatable.", "TEXT")] = None,
    words: Annotated[str | None, flag("Learn from words and counts instead.", "WORD:N,...")] = None,
    tie_break: Annotated[
        str, Option(help="first, last, greatest or hf.", metavar="RULE")
    ] = "first",
    pattern: Annotated[
        str, Option(help="Split first: gpt2, cl100k or o200k.", metavar="NAME")
    ] = "none",
    alphabet: Annotated[
        str | None, flag("Default: bytes; chars for --words.", "bytes|chars")
    ] = None,
    min_frequency: Annotated[int, Option(help="Stop at rarer pairs.", metavar="N")] = 1,
    special: Annotated[list[str] | None, flag("A special token. Repeatable.", "TOKEN")] = None,
    format: FormatFlag = "table",
) -> None:
    """Work a BPE round by round, as you would by hand.

    \b
    Examples:
      harness trace aaabdaaabac --merges 3 --encode aab
      harness trace --words low:5,lower:2,newest:6,widest:3 --merges 9
    """
    traced = harness.trace(
        text,
        merges,
        words=None if words is None else _word_counts(words),
        encode=encode or (),
        tie_break=tie_break,
        pattern=pattern,
        alphabet=alphabet,
        min_frequency=min_frequency,
        special=special or (),
    )
    show(traced, format)


def _word_counts(written: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for item in written.split(","):
        if not (match := re.fullmatch(r"\s*(\S+?)\s*:\s*(\d+)\s*|\s*([^\s:]+)\s*", item)):
            raise InputError(f"--words cannot hold {item!r}. Write it as low:5,lower:2.")
        word = match[1] or match[3]
        counts[word] = counts.get(word, 0) + int(match[2] or 1)
    return counts


def explain(
    text: Annotated[str, Argument(help="The text, or - for standard input.", show_default=False)],
    tokenizers: Annotated[
        list[str] | None,
        flag("A name, KIND:SOURCE or a path. Repeatable.", "SPEC", "--tokenizer", "-t"),
    ] = None,
    models: Annotated[
        list[str] | None, flag("A hosted model, ID or HOST/ID. Repeatable.", "NAME", "--model")
    ] = None,
    show_merges: Annotated[
        bool, Option("--show-merges", help="List a byte-level BPE's merges.")
    ] = False,
    format: FormatFlag = "table",
) -> None:
    """Show why a string costs what it does.

    \b
    Examples:
      harness explain '회의실 예약' -t claude-3 -t gpt-5
      harness explain lowest -t hf:openai-community/gpt2 --show-merges
    """
    from harness.cli.codec import read_input

    text = read_input("-") if text == "-" else text
    show(harness.explain(text, tokenizers, models=models, show_merges=show_merges), format)


def serve(
    tokenizers: Annotated[
        list[str] | None,
        flag(
            "A name, KIND:SOURCE or a path. Repeatable. Default: production, and Claude.",
            "SPEC",
            "--tokenizer",
            "-t",
        ),
    ] = None,
    port: Annotated[int, Option(help="0 takes any that is free.", metavar="N")] = 8765,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Open a page on which every tokenizer cuts what you type.

    \b
    Examples:
      harness serve
      harness serve -t tok/ -t qwen3-ko/ -t qwen3
    """
    import webbrowser

    from harness.base.threads import in_background
    from harness.commands.serve import server

    def started(address: str) -> None:
        write(f"Serving on {address} until Ctrl-C.\n")
        if not no_browser:
            in_background(partial(webbrowser.open, address))

    server.serve(tokenizers or (), port, started)


def check(
    file: Annotated[
        str | None, Argument(help="Your own expected traces.", show_default=False)
    ] = None,
    baseline: Annotated[
        str | None, flag("The JSON of a compare or cost to repeat.", "FILE")
    ] = None,
    tolerance: Annotated[
        float | None, flag("How far tokens may rise. Default: 0.", "FRACTION", parse=fraction)
    ] = None,
    jobs: Annotated[int | None, flag("The most worker processes.", "N")] = None,
    format: FormatFlag = "table",
) -> None:
    """Check expected traces, or a recorded report. Exits 1 on a difference.

    \b
    Examples:
      harness check
      harness check homework.json
      harness check --baseline report.json --tolerance 0.01
    """
    if baseline is not None and file is None:
        show(harness.check_baseline(baseline, tolerance or 0.0, jobs=jobs), format)
    if baseline is not None or tolerance is not None:
        raise InputError("Give a FILE of traces, or --baseline with its --tolerance; not both.")
    show(harness.check(file), format)


def corpora(
    name: Annotated[
        str | None, Argument(help="List this one's languages.", show_default=False)
    ] = None,
    format: FormatFlag = "table",
) -> None:
    """List the named corpora, with their credits.

    \b
    Example:
      harness corpora ntrex
    """
    from harness.commands.listing import list_corpora

    show(list_corpora(name), format)


def tokenizers(format: FormatFlag = "table") -> None:
    """List the kinds of tokenizer, and their options.

    \b
    Example:
      harness tokenizers --format json
    """
    from harness.commands.listing import list_tokenizers

    show(list_tokenizers(), format)


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete its files.")] = False,
    format: FormatFlag = "table",
) -> None:
    """Show where the cache is and what it holds, or clear it.

    \b
    Example:
      harness cache --clear
    """
    show(harness.cache(clear), format)


def models(
    word: Annotated[
        str | None, Argument(help="List what has this in its name or maker.", show_default=False)
    ] = None,
    format: FormatFlag = "table",
) -> None:
    """List the production tokenizers, and models with their prices.

    \b
    Examples:
      harness models
      harness models qwen3
    """
    show(harness.models(word), format)
