"""The adapters that are installed, found through their entry points."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module

from whymem._files.location import Location
from whymem.adapter._contract import Adapter

Detector = Callable[[Location], Adapter | None]


def detectors_in_order() -> Iterator[tuple[str, Detector]]:
    """Snapshots are our own files, and come first. Loading the entry points takes a sixth of a short trace."""
    yield "snapshot", import_module("whymem_adapters.snapshot").detect
    yield from detectors()[0].items()


@cache
def detectors() -> tuple[dict[str, Detector], list[str]]:
    """Each registered `detect` function by name, and a message for each that does not load."""
    from importlib import metadata

    found: dict[str, Detector] = {}
    broken = []
    for entry in metadata.entry_points(group="whymem.adapters"):
        try:
            detect = entry.load()
        except Exception as error:  # One broken plug-in must not stop the other adapters.
            broken.append(f"the adapter `{entry.name}` did not load ({error})")
            continue
        if callable(detect):
            found[f"{entry.name} ({entry.module})" if entry.name in found else entry.name] = detect
        else:
            broken.append(f"the adapter `{entry.name}` did not load ({entry.value} is not a function)")
    return found, broken
