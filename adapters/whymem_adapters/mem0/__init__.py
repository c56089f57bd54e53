"""Mem0's files: the history file, a local Qdrant folder and a Chroma folder."""

from whymem.adapter import Adapter, Location


def detect(location: Location) -> Adapter | None:
    return None
