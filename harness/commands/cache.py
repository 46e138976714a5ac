"""Showing what the cache holds, and clearing it."""

from dataclasses import dataclass

from harness.base.figures import format_count
from harness.base.files import cache_folder, writing
from harness.base.job import Options, job
from harness.base.option import option
from harness.base.work_cache import DOWNLOADS, WORK, cached_files, file_sizes, size_limit
from harness.bpe.fast.jit import kernel_files
from harness.output.blocks import Block, Page, Table, Text, scalars
from harness.output.result import Result, page_of


@dataclass(frozen=True)
class CachePart:
    """One kind of file in the cache."""

    name: str
    files: int
    bytes: int
    limit: int | None


@dataclass(frozen=True, kw_only=True)
class CacheContents(Result):
    """The result of `cache`: what the cache holds or, if it was `cleared`, what it held."""

    folder: str
    parts: tuple[CachePart, ...]
    cleared: bool


@dataclass(frozen=True, kw_only=True)
class CacheOptions(Options):
    positional = ("clear",)

    clear: bool = option(False, "Delete its files. All of them can be made or downloaded again.")


@job(CacheOptions)
def cache(options: CacheOptions) -> CacheContents:
    """Show where the cache is and what it holds."""
    parts = []
    for name, sizes, limit in (
        ("finished work", cached_files(WORK), size_limit()),
        ("downloads", cached_files(DOWNLOADS), None),
        ("compiled engine", file_sizes(kernel_files()), None),
    ):
        parts.append(CachePart(name, len(sizes), sum(sizes.values()), limit))
        if options.clear:
            for path in sizes:
                with writing(path):
                    path.unlink(missing_ok=True)
    return CacheContents(
        kind="cache", folder=str(cache_folder()), parts=tuple(parts), cleared=options.clear
    )


@page_of.register
def cache_page(result: CacheContents) -> Page:
    table = Table.of(
        "",
        result.parts,
        {
            "part": lambda part: part.name,
            "files": lambda part: format_count(part.files),
            "size": lambda part: _megabytes(part.bytes),
            "limit": lambda part: _megabytes(part.limit),
        },
    )
    where = "Deleted from" if result.cleared else "In"
    body: list[Block] = [
        Text(f"{where} {result.folder}, and in the folder of compiled kernels:"),
        table,
    ]
    if not result.cleared:
        body.append(
            Text(
                "HARNESS_CACHE_LIMIT sets the limit, and `harness cache --clear` deletes these "
                "files."
            )
        )
    return Page("The cache", body, records=[scalars(part) for part in result.parts])


def _megabytes(size: int | None) -> str:
    return "none" if size is None else f"{size / 1e6:,.1f} MB"
