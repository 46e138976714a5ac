"""A trainer's options: those that every library shares, and those that are passed on to one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from harness.errors import InputError
from harness.protocol import Options, Spec

SHARED = ("pattern", "digits", "max_token_length", "normalize")
"""These mean the same for every trainer that takes them. `bpe.settings.Settings` declares them."""

_SWITCHES = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class _Passed(NamedTuple):
    """An option that goes to the library's trainer under its own name."""

    read: Callable[[str], Any]
    allowed: Callable[[Any], bool]
    takes: str
    default: object
    """The library's own."""


_SWITCH = _Passed(lambda text: _SWITCHES[text.lower()], lambda _: True, "true or false", True)
_PASSED_THROUGH: Mapping[str, Mapping[str, _Passed]] = {
    "hf": {"min_frequency": _Passed(int, range(1, 2**63).__contains__, "1 or more", 1)},
    "sentencepiece": {
        "split_by_unicode_script": _SWITCH,
        "split_by_number": _SWITCH,
        "split_by_whitespace": _SWITCH,
        "character_coverage": _Passed(float, lambda share: 0.98 <= share <= 1, "0.98 to 1", 0.9995),
        "max_sentencepiece_length": _Passed(int, range(1, 513).__contains__, "1 to 512", 16),
    },
}


def own_options(kind: str) -> Options:
    """List the options that are passed on to a kind's library, for its `train_options`."""
    return dict.fromkeys(_PASSED_THROUGH[kind])


def passed_through(spec: Spec) -> dict[str, Any]:
    """Read the options of a spec that are passed on, as the library's keywords."""
    keywords = {}
    for name, passed in _PASSED_THROUGH[spec.kind].items():
        if (written := spec.options.get(name)) is not None:
            try:
                keywords[name] = passed.read(written)
            except (KeyError, ValueError):
                keywords[name] = None
            if keywords[name] is None or not passed.allowed(keywords[name]):
                raise InputError(
                    f"{spec.text}: {name} cannot be {written!r}. It takes {passed.takes}."
                )
    return keywords


def own_settings(spec: Spec, ours: Mapping[str, Any]) -> dict[str, str]:
    """Write the value in force of each passed option: the spec's, else ours, else the library's."""
    table = _PASSED_THROUGH[spec.kind]
    values = {name: ours.get(name, table[name].default) for name in table} | passed_through(spec)
    return {name: str(value).lower() for name, value in values.items()}
