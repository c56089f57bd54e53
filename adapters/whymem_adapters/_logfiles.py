"""What the readers of logs share: finding a log's files, naming its records, and claiming little for it."""

import json
from collections.abc import Callable
from pathlib import Path

from whymem.adapter import Adapter, Coverage, LoadedAdapter, Location, StoreError

_FOLDER_ENTRIES = 5000


class SplitLog(LoadedAdapter):
    """A log that is read as one however many files hold it, since a call and its outcome may fall in different ones."""

    def __init__(self, label: str, paths: tuple[Path, ...]) -> None:
        self.label = label
        self.paths = paths

    def absorb(self, other: Adapter, /) -> bool:
        if type(other) is not type(self):
            return False
        self.paths = tuple(dict.fromkeys((*self.paths, *other.paths)))
        return True


def log_files(location: Location, recognises: Callable[[Location], bool]) -> tuple[Path, ...]:
    """The file itself, or the recognised files directly in a folder."""
    if location.file is not None:
        return (location.file,) if recognises(location) else ()
    if location.folder is None:
        return ()
    try:
        names = sorted(location.folder.iterdir())[:_FOLDER_ENTRIES]
    except OSError:
        return ()
    looks = (Location(str(path)) for path in names if ".json" in path.name)
    return tuple(look.file for look in looks if look.file is not None and _quietly(recognises, look))


def digest(*parts: object) -> str:
    """A short name that depends on these values alone, and so is the same on every run and machine."""
    import hashlib  # Every start loads this module to detect a log, and OpenSSL is slow to load.

    return hashlib.blake2b(json.dumps(parts, default=str).encode(), digest_size=7).hexdigest()


def partial(kind: str, reason: str) -> Coverage:
    """Some records of this kind are kept, and the lack of one proves nothing."""
    return Coverage(id=f"coverage:{kind}", of=kind, complete=False, reason=reason)


def unrecorded(kind: str, reason: str) -> Coverage:
    return Coverage(id=f"coverage:{kind}", of=kind, recorded=False, reason=reason)


def _quietly(recognises: Callable[[Location], bool], location: Location) -> bool:
    try:
        return recognises(location)
    except StoreError:
        # The search of the folder comes to this file next, and reports it.
        return False
