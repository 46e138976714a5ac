"""The printable stand-ins that ByteLevel tokenizers write for bytes."""

from harness.bpe.ties import VISIBLE_BYTES

_OTHERS = [byte for byte in range(256) if byte not in VISIBLE_BYTES]
_STAND_IN = {byte: byte for byte in VISIBLE_BYTES} | {b: 256 + n for n, b in enumerate(_OTHERS)}
_BYTE = {chr(point): byte for byte, point in _STAND_IN.items()}


def to_stand_ins(data: bytes) -> str:
    """Write bytes as a ByteLevel vocabulary does.

    >>> to_stand_ins(b" tea")
    'Ġtea'
    """
    return data.decode("latin-1").translate(_STAND_IN)


def from_stand_ins(token: str) -> bytes:
    """Undo `to_stand_ins`. A token with other characters, such as an added one, is plain text."""
    try:
        return bytes([_BYTE[character] for character in token])
    except KeyError:
        return token.encode()
