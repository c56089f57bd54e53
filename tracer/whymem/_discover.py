"""From what the user typed to the adapters that read it."""

import importlib
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from whymem._contract import Adapter
from whymem._errors import StoreError
from whymem._location import Location
from whymem._records import Gap

Detector = Callable[[Location], Adapter | None]

_GROUP = "whymem.adapters"
_FOLDER_DEPTH = 4
_FOLDER_ENTRIES = 5000
_SKIPPED_FOLDERS = frozenset({".git", ".venv", "venv", "node_modules", "__pycache__", "site-packages"})
_DATABASE_SCHEMES = frozenset({"postgresql", "postgres", "cockroachdb"})


def open_adapters(given: str) -> tuple[list[Adapter], list[Gap]]:
    """The adapters for one `--store`, and remarks on anything in it that could not be opened."""
    location = Location(given)
    if location.path is not None and not (given and os.path.lexists(location.path)):
        raise StoreError(f"no store at {location.label!r}: no such file or folder; check the path given to --store")
    gaps: list[Gap] = []
    adapters = _recognise(location)
    if location.folder is not None:
        _search_folder(location.folder, adapters, gaps)
    if not adapters:
        raise StoreError(gaps[0].reason if gaps else _unknown(location))
    return adapters, gaps


def _recognise(location: Location) -> list[Adapter]:
    found = [adapter for detect in _detectors()[0] if (adapter := detect(location)) is not None]
    return [adapter for adapter in found if not adapter.fallback] or found[:1]


def _search_folder(root: Path, adapters: list[Adapter], gaps: list[Gap]) -> None:
    claimed = {path.resolve() for adapter in adapters for path in adapter.paths}
    for count, path in enumerate(_entries(root, claimed, _FOLDER_DEPTH, gaps)):
        if count == _FOLDER_ENTRIES:
            gaps.append(Gap(f"{root} holds over {count} entries and the rest were not searched; name the store"))
            return
        try:
            found = _recognise(Location(str(path)))
        except StoreError as error:
            gaps.append(Gap(str(error)))
            continue
        adapters += found
        claimed.update(part.resolve() for adapter in found for part in adapter.paths)


def _entries(folder: Path, claimed: set[Path], depth: int, gaps: list[Gap]) -> Iterator[Path]:
    if folder.resolve() in claimed:
        return
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        gaps.append(Gap(f"cannot list {folder}: {error.strerror}; check its permissions"))
        return
    for child in children:
        if child.resolve() in claimed or child.name in _SKIPPED_FOLDERS:
            continue
        if child.is_file() and child.stat().st_size:
            yield child
        elif child.is_dir() and depth:
            yield child
            yield from _entries(child, claimed, depth - 1, gaps)


def _unknown(location: Location) -> str:
    if location.is_sqlite or location.scheme in _DATABASE_SCHEMES:
        problem = (
            f"the tables in {location.label} are not a schema that whymem knows; "
            f"run `whymem init {location.label} -o memory.toml` and pass that file as --store"
        )
    elif location.url is not None:
        problem = f"found no memory store at {location.label}; docs/stores.md lists the URLs that whymem reads"
    elif location.folder is not None:
        problem = (
            f"found no memory store in the folder {location.label}; point --store at the folder that holds "
            "the data, such as Mem0's history.db and its Qdrant or Chroma folder"
        )
    else:
        problem = (
            f"{location.label} is not in a format that whymem reads. It understands native records (JSON Lines "
            "with `kind` and `id`), mapping files (TOML), snapshots, the files of Mem0, LangGraph and Letta, "
            "OTLP JSON spans, past.dev call logs, chat transcripts (`role` and `content`) and email"
        )
    return "; ".join([problem, *_detectors()[1]])


@cache
def _detectors() -> tuple[list[Detector], list[str]]:
    """Each registered `detect` function, and a remark for each that does not load."""
    from importlib.metadata import entry_points

    detectors, broken = [], []
    for entry in entry_points(group=_GROUP):
        try:
            detectors.append(getattr(importlib.import_module(entry.module), entry.attr))
        except Exception as error:  # One broken plug-in must not take every store down with it.
            broken.append(f"the adapter `{entry.name}` did not load ({error})")
    return detectors, broken
