"""What Mem0 puts in a vector store, as records. The payload is the same on every backend."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from whymem.adapter import Entity, Memory, RecordError, Scope, SearchProfile, plain, time_or_none

Payload = Mapping[str, Any]
Backend = Literal["qdrant", "chroma", "pgvector", "faiss", "sqlite", "redis", "mysql"]

SCOPE_KEYS = {"user": "user_id", "agent": "agent_id", "run": "run_id"}
CAMEL_CASE_OWNERS = {"user_id": "userId", "agent_id": "agentId", "run_id": "runId"}
"""How the TypeScript library spelled these before 3.0."""
TELEMETRY_COLLECTION = "mem0migrations"
ENTITY_SUFFIX = "_entities"
RECALL_ADVICE = (
    "Mem0 logs no searches: save what `memory.search(...)` returns for this question as JSON and pass it with "
    "--recall FILE, or pass --replay --embedder MODEL with the application's embedding model"
)

_TRANSLATED = frozenset({"data", "hash", "text_lemmatized", *SCOPE_KEYS.values()})
_PYTHON_NAMES = {
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "textLemmatized": "text_lemmatized",
    "attributedTo": "attributed_to",
    "entityType": "entity_type",
    "linkedMemoryIds": "linked_memory_ids",
}
_JAVASCRIPT_STAMP = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3})Z")
_OWN_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}(\+00|-07|-08):00")
_METRICS: dict[Backend, tuple[str, str]] = {
    "qdrant": ("cosine", "cosine"),
    "chroma": ("squared_l2", "inverse_squared_l2"),
    "pgvector": ("cosine_distance", "cosine"),
    "faiss": ("squared_l2", "inverse_squared_l2"),
    "sqlite": ("cosine", "cosine"),
    "redis": ("cosine_distance", "cosine"),
    "mysql": ("cosine_distance", "cosine"),
}


def in_python_names(payload: Payload) -> Payload:
    """A payload of the TypeScript library as the Python one would have written it. Any other is unchanged."""
    # In a Python payload, these names are the caller's metadata.
    if ("createdAt" not in payload and "entityType" not in payload) or is_from_v2(payload):
        return payload
    if "textLemmatized" not in payload and ("created_at" in payload or "entity_type" in payload):
        return payload
    renamed = {name: value for name, value in payload.items() if name not in _PYTHON_NAMES}
    for camel, name in _PYTHON_NAMES.items():
        if camel in payload:
            stamp = _JAVASCRIPT_STAMP.fullmatch(str(payload[camel])) if name.endswith("_at") else None
            renamed[name] = f"{stamp[1]}000+00:00" if stamp else payload[camel]
    return {name: payload[camel] for name, camel in CAMEL_CASE_OWNERS.items() if camel in payload} | renamed


def is_memory(payload: Payload) -> bool:
    """Whether Mem0 wrote this payload for a memory."""
    return "data" in payload and ("hash" in payload or ("created_at" in payload and scope_of(payload) is not None))


def is_entity(payload: Payload) -> bool:
    """Whether Mem0 wrote this payload for an entity."""
    return "entity_type" in payload and "data" in payload and "hash" not in payload


def is_from_v2(payload: Payload) -> bool:
    """Whether a 2.x release wrote this memory. Mem0 saves no version."""
    return "text_lemmatized" in payload


def scope_of(payload: Payload) -> Scope | None:
    scope = {key: payload.get(name) for key, name in SCOPE_KEYS.items()}
    return {key: str(value) for key, value in scope.items() if value is not None and value != ""} or None


def is_own_stamp(value: object) -> bool:
    """Whether a timestamp has the format that Mem0 itself writes."""
    return isinstance(value, str) and _OWN_STAMP.fullmatch(value) is not None


def memory_from(
    key: str, payload: Payload, *, origin: dict[str, str], embedding: tuple[float, ...] | None = None
) -> Memory:
    """One point as a memory. The caller's metadata is kept under `extra`. Raises RecordError without a text."""
    text = payload.get("data")
    if text is None:
        raise RecordError("its payload has no `data`")
    times = {
        "created_at": time_or_none(payload.get("created_at")),
        "updated_at": time_or_none(payload.get("updated_at")),
        # Before 2.x this key was only the caller's metadata, and hid nothing.
        "expiration_date": _end_of_day(payload.get("expiration_date")) if is_from_v2(payload) else None,
    }
    extra = {
        str(name): plain(value)
        for name, value in payload.items()
        if name not in _TRANSLATED and times.get(name) is None and value is not None
    }
    return Memory(
        id=key,
        text=text if isinstance(text, str) else str(plain(text)),
        scope=scope_of(payload),
        layer="procedure" if payload.get("memory_type") == "procedural_memory" else None,
        at=times["created_at"],
        updated_at=None if times["updated_at"] == times["created_at"] else times["updated_at"],
        expires_at=times["expiration_date"],
        embedding=embedding,
        origin=origin,
        extra=extra or None,
    )


def entity_from(key: str, payload: Payload, *, origin: dict[str, str]) -> Entity:
    """One point of a `<collection>_entities` collection. Its links belong on the memories: see `links_of`."""
    name, kind = payload.get("data"), payload.get("entity_type")
    return Entity(
        id=key,
        name=None if name is None else str(name),
        scope=scope_of(payload),
        origin=origin,
        extra=None if kind is None else {"entity_type": plain(kind)},
    )


def links_of(payload: Payload) -> tuple[str, ...]:
    """The memories that an entity lists. Mem0 leaves deleted ones in the list, and its search ignores them."""
    links = payload.get("linked_memory_ids")
    return tuple(map(str, links)) if isinstance(links, list | tuple) else ()


def search_profile(backend: Backend, *, v2: bool) -> SearchProfile:
    """How `Memory.search` ranks when it is given no limit and no threshold."""
    caveats = ["a reranker or a metadata filter, if the application uses one"]
    if v2:
        blended = "entity boosts" if backend in ("chroma", "faiss") else "keyword and entity boosts"
        caveats.append(f"Mem0 2.x's {blended}, which can reorder the best 80 by meaning")
        if backend not in ("qdrant", "sqlite"):
            caveats.append(f"Mem0 2.0.0 to 2.0.4, which rank the least similar first on {backend}")
    elif backend not in ("qdrant", "sqlite"):
        caveats.append(f"a `threshold`, which on {backend} drops the best matches in Mem0 0.1 and 1.x (use --recall)")
    return SearchProfile(
        metric=_METRICS[backend][v2], top_k=20 if v2 else 100, cutoff=0.1 if v2 else None, caveats=tuple(caveats)
    )


def _end_of_day(value: object) -> datetime | None:
    """Mem0 serves a memory through the whole of its last UTC day, and ignores a date that it cannot read."""
    try:
        return datetime.combine(date.fromisoformat(str(value)), time(), UTC) + timedelta(days=1)
    except (ValueError, OverflowError):
        return None
