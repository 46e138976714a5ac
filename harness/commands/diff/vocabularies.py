"""Two tokenizers' tokens, ids and settings, side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from harness.base.text import AWKWARD_TEXT, counted, show_bytes
from harness.catalog.foreign import unwrapped
from harness.commands.diff.result import Difference, Side
from harness.errors import RunError
from harness.measure.added_tokens import broken_added_tokens
from harness.measure.audit import Vocabulary
from harness.protocol import BaseTokenizer

_EXAMPLES = 12


def compare_vocabularies(
    a: BaseTokenizer, b: BaseTokenizer, changed_configs: Iterable[str]
) -> Difference:
    """Say what differs between two tokenizers, without any text."""
    ids_a, ids_b = _ids_by_bytes(a), _ids_by_bytes(b)
    groups = {
        "only_a": [token for token in ids_a if token not in ids_b],
        "only_b": [token for token in ids_b if token not in ids_a],
        "moved": [
            token for token in ids_a if token in ids_b and ids_a[token].isdisjoint(ids_b[token])
        ],
    }
    obstacles = (*_obstacles(a, b, ids_a, ids_b), *changed_configs)
    is_subset = bool(groups["only_a"]) and not groups["only_b"]
    return Difference(
        kind="diff",
        a=_side(a),
        b=_side(b),
        shared=len(ids_a) - len(groups["only_a"]),
        only_a=len(groups["only_a"]),
        only_b=len(groups["only_b"]),
        moved=len(groups["moved"]),
        examples={
            name: tuple(map(show_bytes, found[:_EXAMPLES])) for name, found in groups.items()
        },
        safe_extension=not obstacles,
        obstacles=obstacles,
        trimmed=is_subset and a.pipeline() in ({}, b.pipeline()),
    )


def _ids_by_bytes(tokenizer: BaseTokenizer) -> dict[bytes, set[int]]:
    """Several ids may spell the same bytes, as SentencePiece's `A` and `<0x41>` do."""
    ids = defaultdict(set)
    for id in sorted(tokenizer.token_ids()):
        ids[tokenizer.token_bytes(id)].add(id)
    return dict(ids)


def _side(tokenizer: BaseTokenizer) -> Side:
    special = tokenizer.special_tokens
    steps = tokenizer.pipeline()
    by_id = {token: special[token] for token in sorted(special, key=special.__getitem__)}
    return Side(
        tokenizer.name, tokenizer.vocab_size, by_id, steps.get("pattern"), steps.get("normalize")
    )


def _obstacles(
    a: BaseTokenizer, b: BaseTokenizer, ids_a: dict[bytes, set[int]], ids_b: dict[bytes, set[int]]
) -> Iterator[str]:
    side_a, side_b = _side(a), _side(b)
    lost = sorted(id for token, ids in ids_a.items() for id in ids - ids_b.get(token, set()))
    if lost:
        yield (
            f"B drops or gives another meaning to {counted(len(lost), 'id')} of A. The first is "
            f'{lost[0]}, which is "{a.token_label(lost[0])}" in A.'
        )
    else:
        yield from _changed_behaviour(a, b)
    yield from _newly_broken_tokens(a, b)
    kept = side_b.special.items()
    changed = [token for token, id in side_a.special.items() if (token, id) not in kept]
    if changed:
        yield f"B lacks or moves {counted(len(changed), 'special token')} of A, first {changed[0]}."
    for name, in_a, in_b in (
        ("pattern", side_a.pattern, side_b.pattern),
        ("normaliser", side_a.normalize, side_b.normalize),
    ):
        if in_a is None or in_b is None:
            yield f"One of them does not state its {name}."
        elif in_a != in_b:
            yield f"The {name} differs."


def _newly_broken_tokens(a: BaseTokenizer, b: BaseTokenizer) -> Iterator[str]:
    in_a, in_b = broken_added_tokens(a), broken_added_tokens(b)
    broken = [token for token in in_b if token not in in_a]
    if broken:
        yield (
            f"B adds {counted(len(broken), 'token')} that decoding changes: {broken[0]} comes "
            f"back as {in_b[broken[0]]}."
        )


def _changed_behaviour(a: BaseTokenizer, b: BaseTokenizer) -> Iterator[str]:
    """Compare two tokenizers in which A's ids spell the same tokens."""
    if not _merges_come_first(a, b):
        yield "B does not start with A's merges in order, so old text may get other tokens."
    try:
        awkward = [id for id in a.encode(AWKWARD_TEXT) if id != a.unk_id]
    except RunError:  # A has no unk token for such text.
        awkward = []
    if any(a.decode(ids) != b.decode(ids) for ids in (awkward, list(Vocabulary(a).texts))):
        yield "The decoder differs: B turns A's ids into other text."
    in_a, in_b = a.framing(), b.framing()
    if in_a and in_b and in_a != in_b:
        yield "The post-processor differs: B puts other tokens, such as a BOS, around each text."
    if b.truncation not in (None, a.truncation):
        yield f"B stores truncation: its library truncates every text to {b.truncation:,} tokens."


def _merges_come_first(a: BaseTokenizer, b: BaseTokenizer) -> bool:
    old, new = a.merges(), b.merges()
    if old is None or new is None:
        return True
    if type(unwrapped(a)) is type(unwrapped(b)):
        return new[: len(old)] == old
    # Formats spell a token's merge in different ways, so only the order of tokens is compared.
    made_a = list(dict.fromkeys(made for _, _, made in old))
    made_b = list(dict.fromkeys(made for _, _, made in new))
    return made_b[: len(made_a)] == made_a
