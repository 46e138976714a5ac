"""From a spec to its adapter, found by entry point and imported only when needed."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import cast

from harness.catalog.agreement import require_agreement
from harness.catalog.foreign import wrapped
from harness.catalog.production import GROUP, ProductionTokenizer, production_tokenizers
from harness.catalog.row_options import ROW_OPTIONS, read_row_options
from harness.errors import InputError, UnavailableError, did_you_mean
from harness.protocol import Adapter, BaseTokenizer, Spec, Trains

_HUB_KIND = "hf"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# A comma starts an option only before `name=`, so paths and patterns may hold commas.
_OPTION_START = re.compile(r",\s*(?=[A-Za-z_-]+=)")
FILE_ENDINGS = (".json", ".model", ".tiktoken", ".gguf")


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group="harness.adapters")}


def kinds() -> list[str]:
    """List the installed kinds of tokenizer, without importing their adapters."""
    return list(_entry_points())


@cache
def adapter(kind: str) -> Adapter:
    """Import the adapter of a kind. Raises UnavailableError if its package is broken."""
    try:
        found = _entry_points()[kind].load()
        if isinstance(found, type) and not issubclass(found, Adapter):
            # A plugin's class that only has the members still gets the defaults.
            found = type(found.__name__, (found, Adapter), {"__module__": found.__module__})
        instance: Adapter = found()
    except Exception as error:
        raise UnavailableError(
            f"The adapter {kind} cannot be imported ({error!r}). Install its package again."
        ) from error
    return instance


def load_spec(spec: Spec) -> BaseTokenizer:
    """Load the tokenizer that a spec with a source names."""
    return wrapped(adapter(spec.kind).load(spec))


def trainer_of(spec: Spec) -> Trains:
    """Return the adapter of a spec with no source. `parse_spec` has checked that it trains."""
    return cast(Trains, adapter(spec.kind))


def recipe_of(spec: Spec) -> Mapping[str, str]:
    """List a trainer's settings in force. A loaded tokenizer has none."""
    return adapter(spec.kind).recipe(spec) if spec.trained else {}


def working_adapters() -> dict[str, Adapter]:
    """Return every adapter that can be imported, by kind, in order of precedence.

    A broken plugin is left out, so that the others still work. Naming it reports the fault.
    """
    found = {}
    for kind in kinds():
        try:
            found[kind] = adapter(kind)
        except UnavailableError:
            continue
    return dict(sorted(found.items(), key=lambda item: (item[1].precedence, item[0])))


@cache
def version_of(distribution: str) -> str:
    """Return the version of an installed package, or `not installed`."""
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def library_versions(kind: str) -> dict[str, str]:
    """Return the versions of the packages that a kind's results depend on."""
    names = list(adapter(kind).libraries)
    provider = _entry_points()[kind].dist
    if provider and provider.name != "tokenizer-harness":
        names.append(provider.name)
    return {name: version_of(name) for name in names}


def parse_spec(text: str | os.PathLike[str]) -> Spec:
    """Parse `KIND[:SOURCE][,option=value...]`, a path, or a production or hub name.

    Raises:
        InputError: The spec is malformed, or has an option that its kind does not take.
        UnavailableError: The path does not exist, or holds no tokenizer.
    """
    text = os.fspath(text)
    head, options = (text, {}) if os.path.exists(text) else split_options(text)
    kind, colon, source = head.partition(":")
    entry = None
    if kind == GROUP and colon:
        entry = _catalogued(source)
    elif kind not in kinds():
        entry = None if os.path.exists(head) else production_tokenizers().get(head.lower())
        kind, source = entry.kind if entry else _infer_kind(head), head
    elif colon and not source:
        raise InputError(f"{text}: nothing follows the colon. Give a source, or {kind} to train.")
    if entry:
        return _checked(Spec(text, entry.kind, entry.name, options, catalogued=True))
    return _checked(Spec(text, kind, os.path.expanduser(source) or None, options))


def expand_group(specs: Iterable[str]) -> list[str]:
    """Replace `production` with its members. Each of them takes the options that it had."""
    expanded = []
    for spec in specs:
        head, comma, options = spec.partition(",")
        # A folder of logs or settings may well have this name, and must not hide the group.
        if head == GROUP and not _holds_tokenizer(Path(head)):
            members = (entry for entry in production_tokenizers().values() if entry.production)
            expanded += [entry.spec + comma + options for entry in members]
        else:
            expanded.append(spec)
    return expanded


def names_files(name: str) -> bool:
    """Say whether a name is a path that exists, or has the form of a hub name."""
    return os.path.exists(os.path.expanduser(name)) or bool(_HUB_NAME.fullmatch(name))


def _catalogued(name: str) -> ProductionTokenizer:
    if name not in (known := production_tokenizers()):
        raise InputError(
            f"There is no production tokenizer {name!r}.{did_you_mean(name, known)} "
            "`harness models` lists them."
        )
    return known[name]


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """Split a spec into its head and its options.

    >>> split_options("local,pattern=none")
    ('local', {'pattern': 'none'})
    """
    head, *assignments = _OPTION_START.split(text)
    options: dict[str, str] = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        name = name.replace("-", "_")
        if name in options:
            raise InputError(f"{text}: the option {name} is given twice. Keep one.")
        options[name] = value
    return head, options


def _holds_tokenizer(path: Path) -> bool:
    return path.exists() and any(loader.recognises(path) for loader in working_adapters().values())


def _infer_kind(name: str) -> str:
    path = Path(os.path.expanduser(name))
    if name and os.path.exists(path):
        for kind, candidate in working_adapters().items():
            if candidate.recognises(path):
                if path.is_dir():
                    require_agreement(path, working_adapters())
                return kind
        hidden = name in production_tokenizers()
        hint = f" For the tokenizer of that name, give {GROUP}:{name}." if hidden else ""
        raise UnavailableError(
            f"{name} is not a tokenizer that can be recognised, or it is damaged. Give a "
            "tokenizer.json, a SentencePiece .model, a tiktoken rank file, a Tekken file, a GGUF, "
            "a local-bpe.json or a folder with one. KIND:PATH says what is wrong with it as that "
            f"kind.{hint}"
        )
    if name == GROUP:
        raise InputError(
            f"{GROUP} names several tokenizers. Give one of those that `harness models` lists."
        )
    prefix, colon, _ = name.partition(":")
    if not (colon and len(prefix) > 1):
        if name.endswith(FILE_ENDINGS):
            raise missing_path(name)
        if _HUB_NAME.fullmatch(name):
            return _HUB_KIND
        if "/" in name or "\\" in name:
            raise missing_path(name)
    sources = {
        source: f"{kind}:{source}"
        for kind, candidate in reversed(working_adapters().items())
        for source in candidate.names()
    }
    hint = f" Did you mean {sources[name]}?" if name in sources else ""
    hint = hint or did_you_mean(prefix, kinds())
    hint = hint or did_you_mean(name, [*production_tokenizers(), GROUP, *sources.values()])
    raise InputError(
        f"{name!r} is neither a kind of tokenizer nor a file.{hint} A spec is "
        f"KIND[:SOURCE][,option=value], and the kinds are {', '.join(sorted(kinds()))}. "
        "`harness models` lists the tokenizers that load by name."
    )


def missing_path(name: str) -> UnavailableError:
    """Make the error for a path that does not exist, suggesting a similar name beside it."""
    folder = Path(name).parent
    try:
        neighbours = os.listdir(folder)
    except OSError:
        neighbours = []
    hint = did_you_mean(Path(name).name, neighbours)
    return UnavailableError(f"{name} does not exist.{hint or ' Check the path.'}")


def _checked(spec: Spec) -> Spec:
    """Check a spec's options, and set those of its row apart from its adapter's."""
    chosen = adapter(spec.kind)
    if spec.trained and not isinstance(chosen, Trains):
        raise InputError(f"{spec.kind} only loads. Give it a source: {spec.kind}:SOURCE.")
    allowed = chosen.train_options if spec.trained else chosen.load_options
    if spec.catalogued:
        allowed = {}
    # An adapter's own option wins over a row option of the same name.
    of_row = {k: v for k, v in spec.options.items() if k in ROW_OPTIONS and k not in allowed}
    own = {name: value for name, value in spec.options.items() if name not in of_row}
    spec = replace(spec, options=own, row=read_row_options(spec.text, of_row))
    for name, value in own.items():
        if spec.trained and name in chosen.refused_options:
            raise InputError(f"{spec.text}: {chosen.refused_options[name]}")
        if name not in allowed:
            raise InputError(
                f"{spec.text}: a {spec.origin} {spec.kind} has no option {name}."
                f"{did_you_mean(name, [*allowed, *ROW_OPTIONS])} "
                f"It takes {', '.join([*allowed, *ROW_OPTIONS])}."
            )
        if (choices := allowed[name]) and value not in choices:
            raise InputError(
                f"{spec.text}: {name} cannot be {value!r}.{did_you_mean(value, choices)} "
                f"It takes {', '.join(choices)}."
            )
    chosen.check(spec)
    return spec
