"""Snapshots: any stores, copied into one indexed SQLite file."""

from whymem.adapter import Adapter, Location

APPLICATION_ID = b"whym"
"""Stands at byte 68 of the file, where SQLite lets an application mark its own format."""


def detect(location: Location) -> Adapter | None:
    if location.file is None or not location.is_sqlite:
        return None
    with location.file.open("rb") as file:
        if file.read(72)[68:] != APPLICATION_ID:
            return None
    from whymem_adapters.snapshot.reader import SnapshotAdapter

    return SnapshotAdapter(location.file)
