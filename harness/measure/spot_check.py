"""A cheap look for loss, for commands that encode a corpus without decoding all of it."""

from collections import Counter
from collections.abc import Sequence

from harness.corpus.document import Document
from harness.measure.batch import Texts
from harness.measure.bulk import BulkEncoder

_CHECKED_A_BATCH = 8
_LONGEST_CHECKED = 500


def spot_check(encoder: BulkEncoder, batch: Sequence[Document]) -> Counter[str]:
    """Roundtrip the start of a few documents. Count those `checked`, and those `changed`."""
    step = len(batch) // _CHECKED_A_BATCH + 1
    texts = [document.text[:_LONGEST_CHECKED] for document in batch[::step]]
    changed = encoder.encode(Texts(texts), decode=True).changed
    return Counter(checked=len(texts), changed=len(changed))


def spot_check_notes(name: str, counts: Counter[str]) -> list[str]:
    """Say what the checks found, if they found any loss."""
    note = (
        f"{name} does not give all of the text back: {counts['changed']:,} of the "
        f"{counts['checked']:,} passages checked were changed. `harness cost` measures the loss."
    )
    return [note] if counts["changed"] else []
