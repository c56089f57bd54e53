"""Chat transcripts: lists of `role` and `content`, in JSON, JSON Lines or CSV."""

import re

from whymem.adapter import Adapter, Location

_ROLE = re.compile("role", re.IGNORECASE)


def detect(location: Location) -> Adapter | None:
    if location.file is None or not _ROLE.search(location.head):
        return None
    from whymem_adapters.transcripts.reader import open_transcript

    return open_transcript(location)
