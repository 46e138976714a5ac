"""A short hash of plain data. It is apart from `hashing` because it needs no NumPy."""

import hashlib
import json


def digest_of(*values: object) -> str:
    """Hash anything that JSON can hold to sixteen hex digits."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
