"""The printable characters that ByteLevel tokenizers write for bytes."""

import codecs

from harness.bpe.ties import VISIBLE_BYTES

_OTHERS = [byte for byte in range(256) if byte not in VISIBLE_BYTES]
_CODE_POINT = {byte: byte for byte in VISIBLE_BYTES}
_CODE_POINT |= {byte: point for point, byte in enumerate(_OTHERS, 256)}
_ALPHABET = "".join(chr(_CODE_POINT[byte]) for byte in range(256))
_TO_BYTES = codecs.charmap_build(_ALPHABET)


def bytes_to_unicode(data: bytes) -> str:
    """Write bytes as a ByteLevel vocabulary does.

    >>> bytes_to_unicode(b" tea")
    'Ġtea'
    """
    return data.decode("latin-1").translate(_CODE_POINT)


def unicode_to_bytes(token: str) -> bytes:
    """Undo `bytes_to_unicode`. A token with other characters, as an added one has, is text."""
    try:
        spelled, _ = codecs.charmap_encode(token, "strict", _TO_BYTES)
    except UnicodeEncodeError:
        return token.encode()
    return spelled
