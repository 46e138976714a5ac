"""The corpus that a baseline recorded: how to read the same files again, and what changed."""

import glob
import re
from typing import Any

from pydantic import BaseModel

from harness.base.option import as_list
from harness.corpus.document import Skipped
from harness.study.dataset import CorpusSummary

# Earlier versions left out Arrow files, and JSON that is no set of records. As "PATH: REASON":
_READ_SINCE = re.compile(
    r"(?is).*(?:\.json(?:\.\w+)?: (?:a JSON schema|left out by --skip-bad)"
    r"|\.arrow: binary|: binary: an Arrow file)"
)


class RecordedCorpus(BaseModel):
    hash: str
    skipped: list[Skipped] = []
    extractors: dict[str, str] | None = None
    """None in a report from a version that left documents and zips out."""

    def read_alike(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Add to the settings what keeps out the kinds of file that the baseline could not read."""
        unread = [
            one.path for one in self.skipped if _READ_SINCE.match(f"{one.path}: {one.reason}")
        ]
        exclude = [*as_list(settings.get("exclude")), *map(glob.escape, unread)]
        documents = {"skip_documents": True} if self.extractors is None else {}
        return settings | documents | {"exclude": exclude}

    def changes(self, now: CorpusSummary) -> list[str]:
        """Say whether the text changed, and whether what extracts it did."""
        causes = []
        if now.hash != self.hash:
            causes.append("The corpus changed, so these counts are not of the same text.")
        if self.extractors and now.extractors and self.extractors != now.extractors:
            before, after = (
                ", ".join(map(" ".join, used.items())) for used in (self.extractors, now.extractors)
            )
            causes.append(f"The extractors changed from {before} to {after}.")
        return causes
