"""The commands that work on a corpus. Their flags come from their declared options."""

from collections.abc import Callable, Mapping
from dataclasses import Field
from functools import partial
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, NamedTuple

import typer

import harness
from harness.base.option import option_of
from harness.cli.console import has_piped_text, mention_unread_input, prompt_for_input, say, show
from harness.cli.flags import FormatFlag, flag, parameter, parameter_of
from harness.errors import InputError
from harness.output.folder import check_folder


class CorpusCommand(NamedTuple):
    job: str
    """The function's name in `harness`."""
    summary: str
    examples: tuple[str, ...]
    reads_pipe: bool = False
    """Whether piped text is its corpus when none is named."""


CORPUS_COMMANDS = {
    "compare": CorpusCommand(
        "compare",
        "Train or load tokenizers, and compare them on held-out text.",
        (
            "",
            "--corpus zh_wiki --out report/",
            "--corpus ko=docs/ -t local -t hf --vocab-size 8000",
        ),
    ),
    "cost": CorpusCommand(
        "cost",
        "Count what your text costs: tokens, money, fit and loss.",
        (
            "docs/ --model gpt-4o",
            "--corpus chats.jsonl -t hf:my-model/ --price 0.2 --context 32768",
            "--corpus ntrex --languages all --out report/",
        ),
        reads_pipe=True,
    ),
    "bill": CorpusCommand(
        "bill",
        "Say what a log's calls cost, or price chats as a provider bills them.",
        (
            "transcripts/ --since 2026-11-01 --by day",
            "chats.jsonl --model gpt-5 --model claude-sonnet-4-5 --per-month 50k",
            "docs/ --system prompt.txt --output-tokens 300 --model gpt-5-mini",
            "sft.jsonl -t my-model/ --once --context 4096",
        ),
        reads_pipe=True,
    ),
    "sweep": CorpusCommand(
        "sweep",
        "Try several vocabulary sizes, and recommend one.",
        (
            "--corpus ko_wiki --vocab-sizes 384,512,1024,6400",
            "--corpus ko_wiki --dim 768 --body-params 59M --out sweep/",
        ),
    ),
    "probe": CorpusCommand(
        "probe",
        "Find the vocabulary sizes that each trainer can reach.",
        ("--corpus ko_wiki", "--corpus notes.txt --split none -t sentencepiece"),
    ),
    "bpb": CorpusCommand(
        "bpb",
        "Convert a model's loss per token to bits per byte.",
        ("--corpus val.txt -t small/ --loss 2.3 -t large/ --loss 2.9",),
    ),
    "train": CorpusCommand(
        "train_to",
        "Train one tokenizer, and save it in its library's own format.",
        (
            "-t local --corpus ko_wiki --out ko/ --export tiktoken,hf",
            "-t hf --corpus docs/ --eos '<|im_end|>' --chat-template chatml --out tok/",
        ),
    ),
    "extend": CorpusCommand(
        "extend",
        "Add tokens for your language to a model's byte-level BPE.",
        (
            "-t qwen3 --corpus ko_wiki --add 2000 --out qwen3-ko/",
            "-t my-model/ --corpus docs/ --add 8k --script Hangul --dim 768 --out extended/",
        ),
    ),
}

_Paths = Annotated[
    list[str] | None, typer.Argument(help="The same as --corpus.", show_default=False)
]
_Details = Annotated[bool, flag("Show everything, not only what fits a screen.", None, "--details")]
_Out = Annotated[
    str | None, flag("Write report.md, report.json, report.html and charts here.", "DIR")
]
_Force = Annotated[bool, flag("Replace files that are no part of a report.", None, "--force")]
_PUBLISHING = [
    parameter("details", _Details, False),
    parameter("out", _Out),
    parameter("force", _Force, False),
]


def _options_of(job: str) -> dict[str, Field[Any]]:
    options = getattr(harness, job).options_type.declared()
    return {name: option for name, option in options.items() if not option_of(option).python_only}


def _flags(job: str, options: Mapping[str, Field[Any]]) -> list[Parameter]:
    return [
        parameter_of(option, getattr(harness, job).options_type.group_of(name))
        for name, option in options.items()
    ]


def _keywords(options: Mapping[str, Field[Any]], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given. A switch that is given turns its option's default around."""
    return {
        key: not options[key].default if value is True else value
        for key, value in flags.items()
        if key in options and value is not None and value is not False
    }


def _publish(
    work: Callable[[], Any], format: str, details: bool, out: str | None, force: bool
) -> None:
    """Run a job and show its result. A folder to save it in is checked before the work."""
    earlier = out is not None and check_folder(out, force)
    result = work()
    rows = getattr(result, "tokenizers", ())
    if earlier and rows and all(row.error for row in rows):
        say(f"No row ran, so the earlier report in {out} was kept.")
    elif out is not None:
        names = ", ".join(path.name for path in result.save(out, force))
        say(f"Wrote {names} in {out}{', in place of the earlier report' if earlier else ''}.")
    show(result, format, details)


def diff(
    a: Annotated[str, typer.Argument(help="The earlier tokenizer: KIND:SOURCE, or a path.")],
    b: Annotated[str, typer.Argument(help="The later one.")],
    format: FormatFlag = "table",
    details: _Details = False,
    out: _Out = None,
    force: _Force = False,
    **options: Any,
) -> None:
    """Say what differs between two tokenizers.

    \b
    Examples:
      harness diff tiktoken:cl100k_base tiktoken:o200k_base
      harness diff base/ extended/ --corpus ko_wiki
    """
    _publish(partial(harness.diff, a, b, **options), format, details, out, force)


def inspect(
    tokenizer: Annotated[str, typer.Argument(help="A name such as qwen3, KIND:SOURCE, or a path.")],
    format: FormatFlag = "table",
    details: _Details = False,
    out: _Out = None,
    force: _Force = False,
    **options: Any,
) -> None:
    """Say what is wrong with a tokenizer. It needs no corpus.

    \b
    Examples:
      harness inspect qwen3
      harness inspect tok/ --corpus ko_wiki --strict
      harness inspect llama-3 --find '\\p{Hangul}{4}'
    """
    _publish(partial(harness.inspect, tokenizer, **options), format, details, out, force)


def count(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files, folders or globs. Default: standard input.", show_default=False
        ),
    ] = None,
    format: FormatFlag = "table",
    details: _Details = False,
    out: _Out = None,
    force: _Force = False,
    **options: Any,
) -> None:
    """Count the tokens of a pipe, some files or a repository.

    \b
    Examples:
      cat prompt.txt | harness count
      harness count . --model gpt-5 --model claude-sonnet-4-5
      harness count prompts/*.md --max-each 2000
    """
    has_budget = "max" in options or "max_each" in options
    if has_budget and not paths and not has_piped_text():
        raise InputError(
            "No path was given and no text was piped in, so there is nothing to hold to the "
            "budget. Name files or folders, or give - for input that is typed or may be empty."
        )
    paths = paths or ["-"]
    if "-" in paths:
        prompt_for_input()
    _publish(partial(harness.count, paths, **options), format, details, out, force)


def with_options(command: Callable[..., None], job: str, with_flags: bool) -> Callable[..., None]:
    """Give a command that has arguments of its own the other flags of a job, as its `**options`."""
    *own, _ = signature(command).parameters.values()
    names = [given.name for given in own]
    options = {k: v for k, v in _options_of(job).items() if k not in names} if with_flags else {}

    def run(**flags: Any) -> None:
        command(**{name: flags[name] for name in names}, **_keywords(options, flags))

    run.__doc__ = command.__doc__
    return _with_parameters(run, [*own, *_flags(job, options)])


def _with_parameters(run: Callable[..., None], parameters: list[Parameter]) -> Callable[..., None]:
    run.__dict__["__signature__"] = Signature(parameters)
    run.__annotations__ = {given.name: given.annotation for given in parameters}
    return run


def corpus_command(name: str, with_flags: bool) -> Callable[..., None]:
    """Make the function that typer runs. Finding its flags imports the job, which takes a while."""
    command = CORPUS_COMMANDS[name]
    options = _options_of(command.job) if with_flags else {}

    def run(paths: list[str] | None, format: str, details: bool = False, **flags: Any) -> None:
        flags["corpus"] = [*(flags["corpus"] or ()), *(paths or ())] or None
        # Another flag, such as `--system -`, may have asked for the pipe.
        may_read_pipe = command.reads_pipe and "-" not in flags.values()
        if may_read_pipe and not flags["corpus"] and has_piped_text():
            flags["corpus"] = ["-"]
        work = partial(getattr(harness, command.job), **_keywords(options, flags))
        out = None if "out" in options else flags["out"]
        try:
            _publish(work, format, details, out, flags["force"])
        except typer.Exit:
            mention_unread_input()
            raise

    parameters = [parameter("paths", _Paths), *_flags(command.job, options)]
    parameters += [parameter("format", FormatFlag, "table")]
    parameters += [] if "out" in options else _PUBLISHING
    examples = "".join(f"\n  harness {name} {example}".rstrip() for example in command.examples)
    run.__doc__ = f"{command.summary}\n\n\b\nExamples:{examples}"
    return _with_parameters(run, parameters)
