"""A file's bytes in bounded chunks, decompressed if need be.

The libraries' own file objects will not do: bz2 and lzma take a damaged second stream for
padding, and zstandard takes a cut-off file for a whole one, all without a word.
"""

import re
import zlib
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

from harness.base import limits
from harness.corpus.io.find import InputFile
from harness.errors import InputError

EXTENSIONS = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".zstd")
_MAGIC = {
    "gzip": re.compile(rb"\x1f\x8b\x08"),
    "bzip2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    "xz": re.compile(rb"\xfd7zXZ\x00"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
}
# zstandard cannot bound its output. Four bytes give at most 128 KB, so this gives 16 MB.
_ZSTD_FEED = 512
_FEED = 1 << 16


def compression_of(start: bytes) -> str | None:
    """Name the compression of a file that starts so. Its name may mislead, so it is not used."""
    return next((kind for kind, magic in _MAGIC.items() if magic.match(start)), None)


def read_chunks(
    file: InputFile, start: int = 0, stop: int | None = None
) -> Generator[bytes, None, None]:
    """All of a file's content, or a byte range of an uncompressed one. May raise OSError."""
    with file.open() as stream:
        kind = compression_of(stream.read(10))
        stream.seek(start)
        if kind:
            yield from _in_even_chunks(_decompress(stream, kind, file.name))
            return
        while True:
            left = limits.CHUNK_BYTES if stop is None else stop - stream.tell()
            if not (chunk := stream.read(min(left, limits.CHUNK_BYTES))):
                return
            yield chunk


def _in_even_chunks(parts: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks that the uncompressed file would give."""
    size, held = limits.CHUNK_BYTES, bytearray()
    for part in parts:
        held += part
        while len(held) >= size:
            yield bytes(held[:size])
            del held[:size]
    if held:
        yield bytes(held)


def _decompress(stream: IO[bytes], kind: str, name: str) -> Iterator[bytes]:
    begin, failure = _library(kind)
    feed = _ZSTD_FEED if kind == "zstd" else _FEED
    member, data = None, b""
    try:
        while data or (data := stream.read(feed)):
            if member is None:
                # Zeros may pad the end of a member; anything else must start another.
                if not (data := data.lstrip(b"\0")):
                    continue
                member = begin()
            yield from _drain(member, kind, data)
            member, data = (None, member.unused_data) if member.eof else (member, b"")
    except failure as error:
        raise InputError(
            f"{name}: the {kind} data is damaged, or needs more than "
            f"{limits.in_megabytes(limits.WINDOW_BYTES)} of memory ({error}). "
            "Fetch the file again, or decompress it first."
        ) from error
    if member is not None:
        raise InputError(f"{name}: the {kind} data is cut off before its end. Fetch it again.")


def _drain(member: Any, kind: str, data: bytes) -> Iterator[bytes]:
    """All that `data` expands to, a bounded amount at a time."""
    size = limits.CHUNK_BYTES
    if kind == "zstd":
        yield member.decompress(data)
    elif kind == "gzip":
        while not member.eof and (part := member.decompress(data, size)):
            yield part
            data = member.unconsumed_tail
    else:
        yield member.decompress(data, size)
        while not member.eof and not member.needs_input:
            yield member.decompress(b"", size)


def _library(kind: str) -> tuple[Callable[[], Any], type[Exception]]:
    """What starts one member's decompressor, and what that raises."""
    if kind == "gzip":
        return lambda: zlib.decompressobj(zlib.MAX_WBITS | 16), zlib.error
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if kind == "xz":
        import lzma

        return lambda: lzma.LZMADecompressor(lzma.FORMAT_XZ, limits.WINDOW_BYTES), lzma.LZMAError
    import zstandard

    decompressor = zstandard.ZstdDecompressor(max_window_size=limits.WINDOW_BYTES)
    return decompressor.decompressobj, zstandard.ZstdError
