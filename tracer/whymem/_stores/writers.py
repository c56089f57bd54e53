"""The two files that whymem writes in an adapter's own format. The core reaches their writers by entry point."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from whymem._files.location import Location
from whymem._model.records import Gap, Record, Scope
from whymem.adapter import Adapter, SearchProfile


class Written(Protocol):
    """What went into a snapshot."""

    records: int
    gaps: int
    first_gaps: list[Gap]


class SnapshotWriter(Protocol):
    def write_snapshot(
        self,
        path: Path,
        items: Iterable[Record | Gap],
        /,
        *,
        search: SearchProfile | None,
        recall_advice: str | None,
        suggests_saved_recall: bool,
        index: tuple[
            Callable[[Scope | None], object],
            Callable[[Mapping[str, Sequence[Record]]], Iterable[tuple[str, bytes]]],
        ],
    ) -> Written: ...


class MappingGuess(Protocol):
    """A mapping file's entries, and a line about each for the user."""

    text: str
    summary: list[str]


class MappingWriter(Protocol):
    def guess_mapping(
        self, location: Location, audit: Callable[[Adapter, Scope | None], Iterable[tuple[str, str, int]]], /
    ) -> MappingGuess: ...

    def toml_string(self, value: str, /) -> str: ...


def snapshot_writer() -> SnapshotWriter:
    writer: SnapshotWriter = _load("snapshot")
    return writer


def mapping_writer() -> MappingWriter:
    writer: MappingWriter = _load("mapping")
    return writer


def _load(name: str) -> Any:
    from importlib.metadata import entry_points

    return entry_points(group="whymem.writers")[name].load()
