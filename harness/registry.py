"""From a spec to its adapter, found by entry point and imported only when needed."""

import os
import re
from functools import cache
from importlib import metadata
from pathlib import Path

from harness.errors import InputError, UnavailableError, did_you_mean
from harness.protocol import Adapter, Trains
from harness.spec import Spec, split_options

_HUB_KIND = "hf"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
FILE_ENDINGS = (".json", ".model", ".tiktoken")


@cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in metadata.entry_points(group="harness.adapters")}


def kinds() -> list[str]:
    return list(_entry_points())


@cache
def adapter(kind: str) -> Adapter:
    try:
        instance: Adapter = _entry_points()[kind].load()()
    except Exception as error:
        raise UnavailableError(
            f"The adapter {kind} cannot be imported ({error!r}). Install its package again."
        ) from error
    return instance


def working_adapters() -> dict[str, Adapter]:
    """A broken plugin must not take the others with it; it is reported when it is named."""
    found = {}
    for kind in kinds():
        try:
            found[kind] = adapter(kind)
        except UnavailableError:
            continue
    return dict(sorted(found.items(), key=lambda item: (item[1].precedence, item[0])))


@cache
def version_of(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


def library_versions(kind: str) -> dict[str, str]:
    names = list(adapter(kind).libraries)
    provider = _entry_points()[kind].dist
    if provider and provider.name != "tokenizer-harness":
        names.append(provider.name)
    return {name: version_of(name) for name in names}


def parse_spec(text: str | os.PathLike[str]) -> Spec:
    """Raises InputError for a malformed spec, and UnavailableError for a path that is no use."""
    text = os.fspath(text)
    head, options = (text, {}) if os.path.exists(text) else split_options(text)
    kind, colon, source = head.partition(":")
    if kind not in kinds():
        kind, source = _kind_of_bare(head), head
    elif colon and not source:
        raise InputError(f"{text}: nothing follows the colon. Give a source, or {kind} to train.")
    spec = Spec(text, kind, os.path.expanduser(source) or None, options)
    _check(spec)
    return spec


def _kind_of_bare(name: str) -> str:
    path = Path(os.path.expanduser(name))
    if name and os.path.exists(path):
        for kind, candidate in working_adapters().items():
            if candidate.recognises(path):
                return kind
        raise UnavailableError(
            f"{name} is not a tokenizer that can be recognised, or it is damaged. Give a "
            "tokenizer.json, a SentencePiece .model, a tiktoken rank file, a local-bpe.json or "
            "a folder with one. KIND:PATH says what is wrong with it as that kind."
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
    hint = hint or did_you_mean(prefix, kinds()) or did_you_mean(name, sources.values())
    raise InputError(
        f"{name!r} is neither a kind of tokenizer nor a file.{hint} A spec is "
        f"KIND[:SOURCE][,option=value], and the kinds are {', '.join(sorted(kinds()))}."
    )


def missing_path(name: str) -> UnavailableError:
    folder = Path(name).parent
    try:
        neighbours = os.listdir(folder)
    except OSError:
        neighbours = []
    hint = did_you_mean(Path(name).name, neighbours)
    return UnavailableError(f"{name} does not exist.{hint or ' Check the path.'}")


def _check(spec: Spec) -> None:
    chosen = adapter(spec.kind)
    if spec.trained and not isinstance(chosen, Trains):
        raise InputError(f"{spec.kind} only loads. Give it a source: {spec.kind}:SOURCE.")
    allowed = chosen.train_options if spec.trained else chosen.load_options
    for name, value in spec.options.items():
        if name not in allowed:
            raise InputError(
                f"{spec.text}: a {spec.origin} {spec.kind} has no option {name}."
                f"{did_you_mean(name, allowed)} It takes {', '.join(allowed) or 'none'}."
            )
        if (choices := allowed[name]) and value not in choices:
            raise InputError(
                f"{spec.text}: {name} cannot be {value!r}.{did_you_mean(value, choices)} "
                f"It takes {', '.join(choices)}."
            )
    chosen.check(spec)
