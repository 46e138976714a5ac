"""The pages of `probe`, `bpb` and `train`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.render.blocks import Block, Bullets, Heading, Page, Table, Text, Words
from harness.render.figures import decimal, whole
from harness.render.pages import common

if TYPE_CHECKING:
    from harness.jobs.bpb import BitsPerByte
    from harness.jobs.probe import Probe, Range
    from harness.jobs.train import Training


def probe_page(probe: "Probe") -> Page:
    text = "all of" if probe.settings["split"] == "none" else "the train split of"
    answer = f"No size suits every trainer on {text} {probe.corpus.name}."
    if probe.shared:
        every = (
            "Every trainer that ran"
            if any(one.error for one in probe.tokenizers)
            else "Every trainer"
        )
        answer = (
            f"{every} can reach sizes {probe.shared['min']:,} to {probe.shared['max']:,} on "
            f"{text} {probe.corpus.name}."
        )
    rows = [
        [one.spec, *map(whole, (one.min, one.max, one.max_without_filler, one.max_all_used))]
        for one in probe.tokenizers
    ]
    columns = ["trainer", "minimum", "maximum", "without filler", "all tokens used"]
    body: list[Block] = [
        Text(answer, strong=True),
        Text(f"The corpus has {common.split_sizes(probe)}."),
        Table("", columns, rows),
        *common.failures(probe.tokenizers),
        Heading("Why"),
        Bullets(
            [
                *(" ".join(_reasons(one)) for one in probe.tokenizers if not one.error),
                "The maximum is where no pair is left to merge. Up to the last column's size, "
                "every merged token still appears in the encoded text; past it, some serve only "
                "as steps to longer ones.",
            ]
        ),
    ]
    records = [common.scalars(one) for one in probe.tokenizers]
    return Page(
        f"Vocabulary limits on {probe.corpus.name}", body, (), common.ending(probe), records
    )


def _reasons(one: "Range") -> Iterator[str]:
    yield f"{one.spec}: the minimum is {one.min_explanation}."
    yield f"Below it, the library {one.below_min}. Above the maximum, it {one.above_max}."
    if one.max_without_filler not in (None, one.max):
        yield (
            f"Past {one.max_without_filler:,} it adds only filler, pieces that no text uses, "
            "so its maximum cannot be compared with the others'."
        )


def bpb_page(result: "BitsPerByte") -> Page:
    lossless = [(row.bits_per_byte or 0, row.spec) for row in result.tokenizers if row.lossless]
    answer = "No lossless tokenizer could be measured."
    if lossless:
        bits, spec = min(lossless)
        lowest = "The lowest is " if lossless[1:] else ""
        answer = f"{lowest}{decimal(bits, 4)} bits per byte, with {spec}."
    rows = [
        [
            row.spec,
            decimal(row.loss, 4),
            whole(row.tokens),
            whole(row.bytes),
            decimal(row.bits_per_byte, 4),
            "" if row.lossless else row.status if row.error else "lossy",
        ]
        for row in result.tokenizers
    ]
    body: list[Block] = [
        Text(answer, strong=True),
        Table("", ["tokenizer", "loss", "tokens", "bytes", "bits/byte", Words("note")], rows),
        *common.failures(result.tokenizers),
        Text(
            "Bits per byte = loss × tokens / (bytes × ln 2), on all of "
            f"{result.corpus.name} ({common.split_sizes(result)}). Each loss must be in nats a "
            "token, on that same text."
        ),
    ]
    records = [common.scalars(row) for row in result.tokenizers]
    return Page(f"Bits per byte on {result.corpus.name}", body, (), common.ending(result), records)


def train_page(result: "Training") -> Page:
    used = "all the text" if result.settings["split"] == "none" else "train"
    body: list[Block] = [
        Text(f"Saved {result.spec}, with {result.vocab_size:,} tokens, in {result.folder}.", True),
        Bullets(
            [
                f"The corpus has {common.split_sizes(result)}; training used {used}.",
                f"Files: {', '.join(result.files)}.",
                *(
                    f"The {name} export was loaded by its library, and gave the same ids on "
                    f"{count:,} held-out texts."
                    for name, count in result.exports.items()
                ),
            ]
        ),
    ]
    return Page(
        f"{result.spec}, trained", body, (), common.ending(result), [common.scalars(result)]
    )
