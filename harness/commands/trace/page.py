"""The page of `trace`."""

from collections.abc import Iterator, Sequence

from harness.base.figures import decimal, whole
from harness.base.text import counted
from harness.commands.trace.job import Traced, TracedEncoding, TracedMerge
from harness.output.blocks import Block, Bullets, Heading, Page, Table, Text, Value, WordColumn
from harness.output.result import page_of
from harness.output.token_text import token_text

_RULES = {
    "first": "the one that occurs first",
    "last": "the one that occurs last",
    "greatest": "the greatest pair of byte strings",
    "hf": "the smallest ids, as Hugging Face numbers them",
}


@page_of.register
def trace_page(traced: Traced) -> Page:
    body: list[Block] = [Heading("Start"), _sequences(traced, traced.start)]
    for number, merge in enumerate(traced.merges, 1):
        body += [Heading(f"Round {number}"), *_round(traced, merge)]
    body += [Heading("Result"), *_result(traced)]
    for encoding in traced.encodings:
        body += [Heading(f'Encoding "{encoding.text}"'), *_encoding(traced, encoding)]
    records: list[dict[str, Value]] = [
        {
            "round": number,
            "left": m.pair[0],
            "right": m.pair[1],
            "id": m.id,
            "token": m.token,
            "count": m.count,
            "replaced": m.replaced,
        }
        for number, m in enumerate(traced.merges, 1)
    ]
    return Page("A BPE trace", body, records=records)


def _tokens(traced: Traced, ids: Sequence[int], between: str = " ") -> str:
    return between.join(token_text(traced.labels[id]) for id in ids)


def _pair(traced: Traced, pair: Sequence[int]) -> str:
    return f"({pair[0]}, {pair[1]}) {_tokens(traced, pair, ' + ')}"


def _sequences(traced: Traced, sequences: Sequence[Sequence[int]]) -> Block:
    if traced.words is None:
        ids = " ".join(str(list(ids)) for ids in sequences) or "[]"
        tokens = " | ".join(_tokens(traced, ids) for ids in sequences)
        return Bullets([f"tokens: {tokens}", f"ids: {ids}"])
    rows = [
        [word, whole(count), _tokens(traced, ids), " ".join(map(str, ids))]
        for (word, count), ids in zip(traced.words.items(), sequences, strict=True)
    ]
    return Table("", ["word", "count", WordColumn("tokens"), WordColumn("ids")], rows)


def _round(traced: Traced, merge: TracedMerge) -> Iterator[Block]:
    rows = [
        [
            f"({one.pair[0]}, {one.pair[1]})",
            _tokens(traced, one.pair, " + "),
            whole(one.count),
            "chosen" if one.pair == merge.pair else "tied" if one.pair in merge.tied else "",
        ]
        for one in merge.counts
    ]
    yield Table("", ["pair", WordColumn("tokens"), "count", WordColumn("")], rows)
    tie = f"{len(merge.tied)} pairs tie, and {_RULES[traced.settings.tie_break]} wins. "
    yield Text(
        f"{tie if len(merge.tied) > 1 else ''}{_pair(traced, merge.pair)} → {merge.id} "
        f"{token_text(merge.token)} (bytes {bytes(merge.bytes).hex(' ').upper()}): "
        f"counted {merge.count:,}, replaced {merge.replaced:,}."
    )
    yield _sequences(traced, merge.sequences)


def _rate(bytes_per_token: float | None) -> str:
    if bytes_per_token is None:
        return ""
    return f", {decimal(bytes_per_token, 2).rstrip('0').rstrip('.')} bytes per token"


def _result(traced: Traced) -> Iterator[Block]:
    merges = counted(len(traced.merges), "merge")
    yield Text(
        f"{merges}; vocabulary size {traced.vocab_size:,}; "
        f"{counted(traced.tokens, 'token')}{_rate(traced.bytes_per_token)}.",
        strong=True,
    )
    if traced.ran_out:
        least = traced.settings.min_frequency
        often = f" that occurs {least} times or more" if least > 1 else ""
        yield Text(f"It stopped after {merges} of {traced.rounds:,}: no pair is left{often}.")
    if parted := traced.divergence:
        outcome = "The default tie rule, first, learns the same merges."
        if parted.round:
            outcome = (
                f"The default tie rule, first, parts from this in round {parted.round}: it makes "
                f"{token_text(parted.default_token or '')}, not "
                f"{token_text(traced.merges[parted.round - 1].token)}, and ends with "
                f"{counted(parted.default_tokens, 'token')}."
            )
        yield Text(outcome)


def _encoding(traced: Traced, encoding: TracedEncoding) -> Iterator[Block]:
    steps = [("start", encoding.start)] + [
        (f"{_pair(traced, step.pair)} → {step.id}", step.ids) for step in encoding.steps
    ]
    rows = [[name, _tokens(traced, ids), " ".join(map(str, ids))] for name, ids in steps]
    yield Table("", ["merge, in rank order", WordColumn("tokens"), WordColumn("ids")], rows)
    count = counted(len(encoding.ids), "token")
    yield Text(f"{list(encoding.ids)}: {count}{_rate(encoding.bytes_per_token)}.", strong=True)
