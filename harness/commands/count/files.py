"""Counting each file, with no split, hash, language guess or roundtrip."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from harness.commands.count.file_tokens import FileTokens, count_shards
from harness.commands.count.remembered import count_remembering
from harness.corpus.containers import open_containers
from harness.corpus.document import ReadLog, Shard, Skipped, normalizing, sampling
from harness.corpus.entries import catalog
from harness.corpus.io.find import find_files
from harness.corpus.io.head import EMPTY
from harness.corpus.io.read_options import CorpusPath, ReadOptions
from harness.corpus.parallel import parse_source
from harness.corpus.plan import no_text
from harness.corpus.sources import fetch_named
from harness.corpus.whole_files import whole_file_shards
from harness.errors import HarnessError
from harness.study.executor import Executor
from harness.study.savings import saving_note
from harness.workers.engine_choice import engine_use, library_seconds
from harness.workers.handle import Handle

_LIGHT_SECONDS = 2


@dataclass(frozen=True)
class CountedFiles:
    """The files that were counted, in order, and those that were left out."""

    paths: Sequence[str]
    skipped: Sequence[Skipped]
    log: ReadLog
    by_handle: Mapping[str, FileTokens | HarnessError]
    saving: Sequence[str]
    """The note on what a rewrite would save, if there is one."""


def count_files(
    executor: Executor,
    handles: Sequence[Handle],
    paths: Sequence[str],
    options: ReadOptions,
    gitignore: bool,
) -> CountedFiles:
    """Count every file that `paths` stand for. If no tokenizer can, the first error is raised."""
    names = [path for path in paths if path in catalog() and not os.path.lexists(path)]
    # Giving the files a language skips the work of guessing it.
    sources = [CorpusPath(parse_source(path).path, "und") for path in paths if path not in names]
    found = find_files(sources, executor.scratch, options, gitignore)
    opened = open_containers(found, options, executor.scratch)
    log = opened.log
    shards = sampling(whole_file_shards(opened.files, options, log))
    shards += [normalizing(shard, options.normalize) for shard in fetch_named(names, None)]
    size = sum(shard.size for shard in shards)
    with executor.progress("Counting", size * len(handles)):
        by_handle, used = _count_rows(executor, shards, size, handles)
    results = [by_handle[handle.name] for handle in handles]
    errors = [result for result in results if isinstance(result, HarnessError)]
    if len(errors) == len(results):
        raise errors[0]
    first = next(result for result in results if isinstance(result, FileTokens))
    log.add(first.log)
    # An empty file is counted, as no tokens.
    unread = {file.path: file for file in sorted(log.skipped) if file.reason != EMPTY}
    skipped = sorted([*opened.skipped, *unread.values()])
    counted = [file.name for file in opened.files if file.name not in unread]
    # A named corpus is listed as its documents name it, such as `ko_wiki` or `ntrex/ko`.
    counted += [path for path in first.by_path if path.partition("/")[0] in names]
    if not counted:
        raise no_text(paths, skipped, log)
    passages = [passage for passage in log.passages if passage.place not in unread]
    return CountedFiles(counted, skipped, log, by_handle, saving_note(executor, used, passages))


def _count_rows(
    executor: Executor, shards: Sequence[Shard], size: int, handles: Sequence[Handle]
) -> tuple[dict[str, FileTokens | HarnessError], list[Handle]]:
    """Count with each tokenizer: first on this process's threads, and then in workers.

    Also give the handles with the engines that counted, so that no library need be loaded later.
    """
    used = []
    in_workers = []
    results = {}
    for given in handles:
        handle = _with_engine(given, size) if executor.fast_engine else given
        used.append(handle)
        key = given.cache_key
        if key and handle.is_slow:
            count = partial(count_remembering, executor, shards, handle, key)
        elif key and (handle.engine or _is_light(handles, size)):
            count = partial(count_shards, executor, shards, handle, executor.threads)
        else:
            in_workers.append(handle)
            continue
        results[handle.name] = _or_error(count)
    if in_workers:
        executor.start_workers(size, len(in_workers))
    counts = [partial(count_shards, executor, shards, handle) for handle in in_workers]
    names = [handle.name for handle in in_workers]
    results |= zip(names, executor.for_each(_or_error, counts), strict=True)
    return results, used


def _with_engine(handle: Handle, size: int) -> Handle:
    """Load or compile the engine if that pays. One that the cache keeps was checked when new."""
    use = engine_use(handle, size)
    if not (use and use.key):
        return replace(handle, engine=use)
    fast = replace(handle, engine=use._replace(sampled=False))
    with suppress(HarnessError):  # Counting meets it again, and reports it.
        if not fast.meter().encoder.engine:
            return handle
    return fast


def _is_light(handles: Sequence[Handle], size: int) -> bool:
    """A library holds the GIL while it loads and for part of its work, so more needs workers."""
    return len(handles) == 1 and (library_seconds(handles[0], size) or 0) < _LIGHT_SECONDS


def _or_error(count: Callable[[], FileTokens]) -> FileTokens | HarnessError:
    try:
        return count()
    except HarnessError as error:
        return error
