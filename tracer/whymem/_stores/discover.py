"""Finding the adapters that can read a `--store`."""

import os
from collections.abc import Iterator
from pathlib import Path

from whymem._files.location import Location
from whymem._model.errors import StoreError, WhymemError
from whymem._model.records import Gap
from whymem._stores.registry import detectors, detectors_in_order
from whymem.adapter._contract import Adapter

_FOLDER_DEPTH = 4
_FOLDER_ENTRIES = 5000
_SKIPPED_FOLDERS = frozenset({".git", ".venv", "venv", "node_modules", "__pycache__", "site-packages"})


def open_adapters(*stores: str) -> tuple[list[Adapter], list[Gap]]:
    """The adapters for each `--store`, and a Gap for anything in them that could not be opened."""
    adapters: list[Adapter] = []
    gaps: list[Gap] = []
    unrecognised: dict[Path, Gap] = {}
    for given in stores:
        location, problems = Location(given), list[Gap]()
        if location.path is not None and not (given and os.path.lexists(location.path)):
            raise StoreError(f"no store at {location.label!r}: no such file or folder; check the path given to --store")
        found = _recognise(location, problems)
        if location.folder is not None:
            unrecognised |= _search_folder(location.folder, found, problems)
        if not found:
            from whymem._stores.unrecognised import why_unrecognised

            reasons = [problems[0].reason] if problems else [why_unrecognised(location), *detectors()[1]]
            raise StoreError("; ".join(reasons))
        adapters += _without_copies(found, problems)
        gaps += problems
    # A file that was passed over may be read all the same, through a mapping or another --store.
    read = {os.path.realpath(path) for adapter in adapters if unrecognised for path in adapter.paths}
    for path, gap in unrecognised.items():
        if read.isdisjoint(map(os.path.realpath, (path, *path.parents))):
            gaps.append(gap)
    return adapters, gaps


def _recognise(location: Location, gaps: list[Gap]) -> list[Adapter]:
    found = []
    for name, detect in detectors_in_order():
        try:
            adapter = detect(location)
        except (WhymemError, MemoryError):
            raise
        except Exception as error:  # The message may quote a URL with its password, so only the type is shown.
            gaps.append(Gap(f"the adapter `{name}` failed on {location.label} ({type(error).__name__}); report this"))
            continue
        if adapter is not None and adapter.exclusive:
            return [adapter]
        if adapter is not None:
            found.append(adapter)
    return [adapter for adapter in found if not adapter.fallback] or found[:1]


def _without_copies(adapters: list[Adapter], gaps: list[Gap]) -> list[Adapter]:
    """A snapshot saved beside its store would bring back whatever has been deleted since."""
    live = [adapter for adapter in adapters if not adapter.is_copy]
    for adapter in adapters if live else ():
        if adapter not in live:
            gaps.append(Gap(f"the snapshot {adapter.label} was not read; give it as --store to use it", harmless=True))
    return live or adapters


def _search_folder(root: Path, adapters: list[Adapter], gaps: list[Gap]) -> dict[Path, Gap]:
    """Add the folder's adapters and its unreadable parts. Returns a Gap for each data file that was passed over."""
    from whymem._stores.unrecognised import is_data_file, passed_over

    claimed = {os.path.realpath(path) for adapter in adapters for path in adapter.paths}
    unrecognised: dict[Path, Gap | None] = {}
    for count, path in enumerate(_entries(root, claimed, gaps)):
        if count == _FOLDER_ENTRIES:
            gaps.append(Gap(f"{root} holds over {count} entries and the rest were not searched; name the store"))
            break
        # A leading "./" keeps a file named "~" from standing for the home folder.
        location = Location(f"./{path}" if str(path).startswith("~") else str(path))
        if len(path.relative_to(root).parts) > _FOLDER_DEPTH + (location.folder is None):
            if location.folder is None and is_data_file(path):
                reason = f"{path} is over {_FOLDER_DEPTH} folders deep and was not read; add it as a further --store"
                unrecognised[path] = Gap(reason)
            continue
        try:
            if location.is_blank:
                continue
            found = _recognise(location, gaps) if location.file or location.folder else []
            if not found and location.folder is None:
                unrecognised[path] = passed_over(location)
        except StoreError as error:
            gaps.append(Gap(str(error)))
            continue
        adapters += found
        claimed.update(os.path.realpath(part) for adapter in found for part in adapter.paths)
    return {path: gap for path, gap in unrecognised.items() if gap}


def _entries(folder: Path, claimed: set[str], gaps: list[Gap]) -> Iterator[Path]:
    from whymem._stores.unrecognised import is_data_file

    if os.path.realpath(folder) in claimed:
        return
    # A link back to this folder must not have it searched again.
    claimed.add(os.path.realpath(folder))
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        gaps.append(Gap(f"cannot list {folder}: {error.strerror}; check its permissions"))
        return
    for child in children:
        unfinished = child.name.startswith(".") and child.suffix == ".part"
        if unfinished or child.name in _SKIPPED_FOLDERS or os.path.realpath(child) in claimed:
            continue
        if os.path.isfile(child):
            if _has_content(child):
                yield child
        elif os.path.isdir(child):
            yield child
            yield from _entries(child, claimed, gaps)
        elif is_data_file(child):
            yield child


def _has_content(file: Path) -> bool:
    try:
        return file.stat().st_size > 0
    except OSError:
        return False
