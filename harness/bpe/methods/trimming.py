"""Which tokens of a pretrained vocabulary a corpus's languages need most."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from harness.bpe.methods.scripts import scripts_of

_PEERS = 500


def is_in_scripts(token: bytes, scripts: Collection[str]) -> bool:
    """Say whether a token has no letter but ASCII and those of these scripts.

    Punctuation, emoji and the loose bytes of a character belong to every script.

    >>> [is_in_scripts(token.encode(), ["Hang"]) for token in (" TV를", "…", "é")]
    [True, True, False]
    """
    used_by = map(scripts_of, _beyond_ascii(token))
    return all(not found or not found.isdisjoint(scripts) for found in used_by)


def by_usefulness(
    tokens: Mapping[int, bytes], uses: Mapping[int, int], scripts: Collection[str]
) -> list[int]:
    """Order the ids of `tokens`, which come in the model's order, the likeliest first.

    The tokens that the corpus uses lead, by their counts. Any other is judged by its peers, which
    are the tokens of its script and of about its rank: the more of them the corpus uses, the
    likelier it is in other text. So a corpus of Korean keeps rare Hangul before rare ASCII.
    """
    kinds = defaultdict(list)
    for id, token in tokens.items():
        kinds[frozenset(map(scripts_of, _beyond_ascii(token)))].append(id)
    share_used: dict[int, float] = {}
    for ids in kinds.values():
        for start in range(0, len(ids), _PEERS):
            peers = ids[start : start + _PEERS]
            share = sum(id in uses for id in peers) / len(peers)
            share_used |= dict.fromkeys(peers, share)

    def usefulness(id: int) -> tuple[int, bool, float]:
        return uses.get(id, 0), is_in_scripts(tokens[id], scripts), share_used[id]

    return sorted(tokens, key=usefulness, reverse=True)


def _beyond_ascii(token: bytes) -> list[str]:
    return [character for character in token.decode(errors="ignore") if not character.isascii()]
