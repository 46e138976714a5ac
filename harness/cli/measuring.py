"""The commands that work on a corpus."""

from itertools import pairwise
from typing import Annotated, Any

from typer import Option

import harness
from harness.cli.flags import (
    CLUSTER,
    PREMIUM,
    PUBLISHING,
    READING,
    SEED,
    TRAINING,
    Force,
    On,
    Split,
    VocabSize,
    amount,
    amount_flag,
    fraction,
    taking,
    text_flag,
)
from harness.cli.output import say, show
from harness.errors import InputError


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    flags["cache"] = not flags.pop("no_cache")
    return {name: value for name, value in flags.items() if value is not None}


def _publish(
    job: str, format: str, details: bool, out: str | None, force: bool, **flags: Any
) -> None:
    replaces = False
    if out is not None:
        from harness.render.folder import check_folder

        replaces = bool(check_folder(out, force))
    result = getattr(harness, job)(**_given(flags))
    if out is not None:
        names = ", ".join(path.name for path in result.save(out, force))
        say(f"Wrote {names} in {out}{', in place of the earlier report' * replaces}.")
    show(result, format, details)


@taking(TRAINING, PREMIUM, PUBLISHING, READING, CLUSTER)
def compare(
    vocab_size: VocabSize = None,
    on: On = "val",
    speed: Annotated[bool, Option("--speed", help="Also time training and encoding.")] = False,
    **flags: Any,
) -> None:
    """Train or load tokenizers, and compare them on held-out text.

    \b
    Examples:
      harness compare
      harness compare --corpus zh_wiki --out report/
      harness compare --corpus ko=docs/ -t local -t hf --vocab-size 8000
    """
    _publish("compare", vocab_size=vocab_size, on=on, speed=speed, **flags)


@taking(PREMIUM, SEED, PUBLISHING, READING, CLUSTER)
def cost(
    models: Annotated[
        list[str] | None,
        text_flag(
            "A hosted model: its tokenizer, price and window. Repeatable.", "NAME", "--model"
        ),
    ] = None,
    price: Annotated[float | None, text_flag("Dollars a million tokens.", "DOLLARS")] = None,
    context: Annotated[int | None, amount_flag("The context window, in tokens.")] = None,
    price_date: Annotated[
        str | None, text_flag("The day of --model's prices. Default: today.", "DATE")
    ] = None,
    **flags: Any,
) -> None:
    """What your text costs: tokens, money, fit and loss.

    \b
    Examples:
      harness cost --corpus docs/ --model gpt-4o
      harness cost --corpus chats.jsonl -t hf:my-model/ --price 0.2 --context 32768
      harness cost --corpus ntrex --languages all --out report/
    """
    _publish("cost", models=models, price=price, context=context, price_date=price_date, **flags)


@taking(TRAINING, PUBLISHING, READING, CLUSTER)
def sweep(
    vocab_sizes: Annotated[
        list[str] | None,
        text_flag(
            "Default: a spread over the feasible range.", "N,N", "--vocab-sizes", "--vocab-size"
        ),
    ] = None,
    dim: Annotated[int | None, amount_flag("The embedding's width.")] = None,
    body_params: Annotated[
        int | None, amount_flag("The model's other parameters, such as 59M.")
    ] = None,
    untied: Annotated[
        bool, Option("--untied", help="Input and output embeddings are separate.")
    ] = False,
    max_embedding_share: Annotated[
        float | None,
        Option(help="Recommend only within this.", metavar="FRACTION", parser=fraction),
    ] = None,
    on: On = "val",
    **flags: Any,
) -> None:
    """Try several vocabulary sizes, and recommend one.

    \b
    Examples:
      harness sweep --corpus ko_wiki --vocab-sizes 384,512,1024,6400
      harness sweep --corpus ko_wiki --dim 768 --body-params 59M --out sweep/
    """
    written = [size.strip() for sizes in vocab_sizes or () for size in sizes.split(",")]
    if any(
        len(b) == 3 and b.isdecimal() and (b[0] == "0" or (len(a) < 3 and a.isdecimal()))
        for a, b in pairwise(written)
    ):
        raise InputError("Commas separate --vocab-sizes, so write 16000 or 16k, not 16,000.")
    _publish(
        "sweep",
        vocab_sizes=[amount(size) for size in written],
        dim=dim,
        body_params=body_params,
        untied=untied,
        max_embedding_share=max_embedding_share,
        on=on,
        **flags,
    )


@taking(TRAINING, PUBLISHING, READING)
def probe(split: Split = "train", **flags: Any) -> None:
    """Find the vocabulary sizes that each trainer can reach.

    \b
    Examples:
      harness probe --corpus ko_wiki
      harness probe --corpus notes.txt --split none -t sentencepiece
    """
    _publish("probe", split=split, **flags)


@taking(PUBLISHING, READING, CLUSTER)
def bpb(
    losses: Annotated[
        list[float] | None, text_flag("Nats a token; one for each -t.", "X", "--loss")
    ] = None,
    perplexities: Annotated[
        list[float] | None, text_flag("In place of --loss.", "X", "--perplexity")
    ] = None,
    **flags: Any,
) -> None:
    """Convert a model's loss per token to bits per byte.

    \b
    Example:
      harness bpb --corpus val.txt -t small/ --loss 2.3 -t large/ --loss 2.9
    """
    flags |= {"corpus": flags["corpus"] or [], "tokenizers": flags["tokenizers"] or []}
    _publish("bpb", losses=losses, perplexities=perplexities, **flags)


@taking(TRAINING, READING)
def train(
    out: Annotated[str, text_flag("The folder to save the tokenizer in.", "DIR")],
    vocab_size: VocabSize = None,
    export: Annotated[
        list[str] | None, text_flag("Also write a local BPE for these.", "tiktoken,hf")
    ] = None,
    split: Split = "train",
    force: Force = False,
    **flags: Any,
) -> None:
    """Train one tokenizer, and save it in its library's own format.

    \b
    Examples:
      harness train -t local --corpus ko_wiki --out ko/ --export tiktoken,hf
      harness train -t hf --corpus docs/ --special '<|endoftext|>' --out tok/
    """
    spec, *others = flags.pop("tokenizers") or ["local"]
    if others:
        raise InputError("`harness train` saves one tokenizer in a folder. Give one -t.")
    format = flags.pop("format")
    flags |= {"vocab_size": vocab_size, "export": export, "split": split, "force": force}
    show(harness.train_to(out, spec, **_given(flags)), format)
