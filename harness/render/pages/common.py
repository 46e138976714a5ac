"""The blocks that every report on a corpus ends with."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Protocol

from harness.jobs.results import CorpusResult
from harness.measure.bootstrap import FEWEST_GROUPS
from harness.measure.metrics import Metrics
from harness.render.blocks import Block, Bullets, Code, Heading, Table, Value, Words
from harness.text import counted

_SKIPPED_SHOWN = 20

READING = {
    "tokens/char": "Tokens over characters (code points). It compares tokenizers within a "
    "language, never one language with another.",
    "95% interval": "A seeded bootstrap over articles, or over documents where articles are not "
    "known. Two tokenizers are tied when the interval of their difference holds 0.",
    "roundtrip": "The share of documents that decode to exactly their text. Below 100%, a "
    "tokenizer is lossy and never wins, however few its tokens.",
    "lost chars": "Characters of the text that did not come back.",
    "unk rate": "The share of tokens that are the unknown token. One can swallow a sentence.",
    "fragment rate": "The share of tokens that are not whole characters.",
    "premium": "Tokens in a language over tokens in the reference language, on the same "
    "sentences: the only fair cost comparison across languages. Its Gini is 0 when all are equal.",
    "fertility": "Tokens over whitespace words; blank for text written without spaces.",
    "whole words": "The share of those words that are one token where they stand.",
    "vocabulary use": "The share of the vocabulary that appears. It grows with the text.",
    "Rényi efficiency": "How evenly the tokens are used, from 0 to 1 (order 2.5).",
}


class MayFail(Protocol):
    @property
    def spec(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def error(self) -> str | None: ...


def failures(rows: Iterable[MayFail]) -> list[Block]:
    items = dict.fromkeys(f"{row.spec}: {row.status}. {row.error}" for row in rows if row.error)
    return [Bullets(list(items))] if items else []


def interval_note(figures: Iterable[Metrics | None]) -> list[str]:
    lacking = any(one and one.tokens_per_char_low is None for one in figures)
    note = f"Too few documents for an interval: it takes {FEWEST_GROUPS} articles, or documents."
    return [note] if lacking else []


def how_to_read(terms: Iterable[str]) -> list[Block]:
    return [Heading("How to read this"), Bullets([f"{term}: {READING[term]}" for term in terms])]


def split_sizes(result: CorpusResult) -> str:
    documents = result.corpus.documents
    if "all" in documents:
        return counted(documents["all"], "document")
    return ", ".join(f"{count:,} {part}" for part, count in documents.items()) + " documents"


def language_label(result: CorpusResult, tag: str) -> str:
    return f"{tag} (guessed)" if tag in result.corpus.guessed_languages else tag


def ending(
    result: CorpusResult, notes: Sequence[str] = (), credits: Sequence[str] = ()
) -> list[Block]:
    blocks: list[Block] = []
    notes = [*result.notes, *notes]
    if guessed := result.corpus.guessed_languages:
        notes.append(
            f"Guessed from the script: {', '.join(guessed)}. Name languages with --corpus "
            "LANG=PATH or a lang field."
        )
    if notes:
        blocks += [Heading("Notes"), Bullets(notes)]
    if skipped := result.corpus.skipped:
        shown = skipped[:_SKIPPED_SHOWN]
        rest = f"; the first {len(shown)} (--format json lists all)" * (len(shown) < len(skipped))
        title = f"Left out: {counted(len(skipped), 'file')}{rest}"
        blocks.append(Table(title, ["file", Words("reason")], [[s.path, s.reason] for s in shown]))
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    seed = f"; seed {result.settings['seed']}" if "seed" in result.settings else ""
    blocks += [
        Heading("Reproduce"),
        Bullets(
            [
                *dict.fromkeys([*result.corpus.credits, *credits]),
                f"Corpus hash {result.corpus.hash}{seed}; {versions}.",
            ]
        ),
        Code(result.command, shell=True),
        Code(result.signature),
    ]
    return blocks


def flat(metrics: Metrics | None) -> dict[str, Value]:
    return asdict(metrics) if metrics else {}


def scalars(row: object) -> dict[str, Value]:
    return {k: v for k, v in vars(row).items() if v is None or isinstance(v, str | int | float)}
