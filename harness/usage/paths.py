"""Following a dotted path into a record."""

from typing import Any

from harness.base.packing import unpacked
from harness.usage.names import words_of


def value_at(value: Any, path: str) -> Any:
    """Follow a path in any spelling, also into JSON that is kept as a string. None is a dead end.

    >>> value_at({"Metadata": '{"user.teamId": 7}'}, "metadata.user.team_id")
    7
    """
    if isinstance(value, dict) and path in value:
        return value[path]
    step, _, rest = path.partition(".")
    value = unpacked(value)
    if isinstance(value, list):
        value = {str(position): item for position, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    key = step if step in value else next((key for key in value if _is_alike(key, step)), None)
    if key is None:
        return None
    return value_at(value[key], rest) if rest else value[key]


def _is_alike(key: str, step: str) -> bool:
    return bool(words_of(step)) and words_of(key) == words_of(step)
