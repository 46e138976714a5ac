"""`KIND[:SOURCE][,option=value...]`: trained without a source, loaded with one."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from harness.errors import InputError

# A comma starts an option only before `name=`, so paths and patterns may hold commas.
_OPTION_START = re.compile(r",\s*(?=[A-Za-z_-]+=)")


@dataclass(frozen=True)
class Spec:
    text: str
    """As the user typed it."""
    kind: str
    source: str | None = None
    options: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def trained(self) -> bool:
        return self.source is None

    @property
    def origin(self) -> str:
        return "trained" if self.trained else "pretrained"

    def saved_in(self, folder: object) -> "Spec":
        """The spec that loads this tokenizer from a folder that it was saved in."""
        return Spec(self.text, self.kind, str(folder))


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """`"local,pattern=none"` gives `("local", {"pattern": "none"})`."""
    head, *assignments = _OPTION_START.split(text)
    options: dict[str, str] = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        name = name.replace("-", "_")
        if name in options:
            raise InputError(f"{text}: the option {name} is given twice. Keep one.")
        options[name] = value
    return head, options
