"""Ids that records of several kinds share, as when each table counts from 1."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from whymem.adapter import Memory, Recall, Record

_EITHER = ("message", "memory")
_TARGETS = {
    "sources": _EITHER,
    "inputs": _EITHER,
    "likely_sources": ("message",),
    "outputs": ("memory",),
    "superseded_by": ("memory",),
    "memory": ("memory",),
    "entities": ("entity",),
    "job": ("job",),
    "recalls": ("recall",),
}


def qualified(record: Record, shared: Mapping[str, tuple[str, ...]]) -> tuple[Record, str | None]:
    """The record with each shared id written as `kind:id`, and a pointer that could mean two records, if any.

    `shared` gives the kinds that use each such id.
    """
    changes: dict[str, Any] = {}
    if record.id in shared:
        changes = {"id": f"{record.kind}:{record.id}", "native_id": record.native_id or record.id}
    doubtful: dict[str, list[str]] = {}

    def target(pointer: str, field: str) -> str:
        if pointer not in shared:
            return pointer
        kinds = [kind for kind in _TARGETS[field] if kind in shared[pointer]] or [_TARGETS[field][0]]
        if pointer == record.id and record.kind in kinds and len(kinds) > 1:
            kinds.remove(record.kind)
        if len(kinds) == 1:
            return f"{kinds[0]}:{pointer}"
        doubtful[pointer] = [f"{kind}:{pointer}" for kind in kinds]
        return pointer

    for field in _TARGETS:
        if value := getattr(record, field, None):
            many = isinstance(value, tuple)
            changes[field] = tuple(target(pointer, field) for pointer in value) if many else target(value, field)
    if isinstance(record, Recall) and record.hits:
        changes["hits"] = tuple(replace(hit, memory=hit.memory and target(hit.memory, "memory")) for hit in record.hits)
    if doubtful and isinstance(record, Memory):
        # Choosing one would pass a guess off as a recorded hop, so both become candidates for matching by text.
        changes["sources"] = tuple(pointer for pointer in changes["sources"] if pointer not in doubtful) or None
        candidates = (candidate for both in doubtful.values() for candidate in both)
        changes["likely_sources"] = (*changes.get("likely_sources", ()), *candidates)
    return replace(record, **changes), next(iter(doubtful), None)
