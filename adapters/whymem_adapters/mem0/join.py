"""Joins Mem0's vector collections to its history files: memories get sources, and audit rows get scopes."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Collection as Many
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from msgspec.structs import replace

from whymem.adapter import Audit, Gap, Memory, RecordError, Scope, Selection, scope_key
from whymem_adapters.mem0.calls import Calls, minutes_after, minutes_before
from whymem_adapters.mem0.collection import Collection, Point, batches
from whymem_adapters.mem0.history import HistoryFile
from whymem_adapters.mem0.local_files import sqlite_version
from whymem_adapters.mem0.payloads import is_from_v2, is_own_stamp, memory_from, scope_of

_Value = TypeVar("_Value")
Identity = tuple[str, str] | None

# Two clocks of one deployment agree at least this well.
_SKEW = timedelta(minutes=5)
_ID_BATCH = 20_000


def identity(scope: Scope | None) -> Identity:
    """A scope's widest key and its value: the user, else the agent, else the run."""
    return next(((key, scope[key]) for key in ("user", "agent", "run") if key in scope), None) if scope else None


def origin(collection: Collection, key: str) -> dict[str, str]:
    return {"store": collection.store, "table": collection.name, "key": key}


class Join:
    def __init__(self, histories: Iterable[HistoryFile], collections: Iterable[Collection]) -> None:
        self.histories = list(histories)
        self.collections = list(collections)
        self._session: object | None = None
        self._cache: dict[str, tuple[object, Any]] = {}

    def version(self) -> object | None:
        versions = [sqlite_version(history.path) for history in self.histories]
        versions += [part.version() for part in self.parts()]
        return None if None in versions else tuple(versions)

    def parts(self) -> list[Collection]:
        return [part for collection in self.collections for part in (collection, collection.entities) if part]

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        self._session = self.version() or object()
        try:
            yield
        finally:
            self._session = None

    def cached(self, name: str, compute: Callable[[], _Value]) -> _Value:
        """Cache a value until the store changes. It is computed at most once in a session."""
        stamp = self._session or self.version() or object()
        if name not in self._cache or self._cache[name][0] != stamp:
            self._cache[name] = (stamp, compute())
        value: _Value = self._cache[name][1]
        return value

    def scopes_of(self, collection: Collection) -> list[Scope]:
        return self.cached(f"scopes {collection.identity()}", lambda: list(collection.scopes()))

    def in_several_collections(self) -> set[Identity]:
        """The identities that have memories in more than one collection."""

        def find() -> set[Identity]:
            counts = Counter(who for part in self.collections for who in set(map(identity, self.scopes_of(part))))
            return {who for who, count in counts.items() if count > 1}

        return self.cached("several", find) if len(self.collections) > 1 else set()

    def name_of(self, collection: Collection) -> str:
        namesakes = sum(other.name == collection.name for other in self.collections)
        return collection.name if namesakes == 1 else f"{collection.store}/{collection.name}"

    def qualifier(self, collection: Collection) -> Callable[[Scope | None], Scope | None]:
        """Adds the key `collection` to the scopes that would otherwise mix two applications' memories."""
        several, name = self.in_several_collections(), self.name_of(collection)
        return lambda scope: {**scope, "collection": name} if scope and identity(scope) in several else scope

    def calls_of(self, scopes: Iterable[Scope | None]) -> Calls:
        distinct = list({scope_key(scope): scope for scope in scopes}.values())
        return Calls(message for history in self.histories if distinct for message in history.messages_of(distinct))

    def memories(self, collection: Collection, points: Sequence[Point], calls: Calls) -> Iterator[Memory | Gap]:
        """The points as memories, without vectors or entities. `calls` are those of their scopes."""
        qualified, now = self.qualifier(collection), datetime.now(UTC)
        for point in points:
            try:
                memory = memory_from(point.id, point.payload, origin=origin(collection, point.id))
            except RecordError as error:
                yield Gap(f"point {point.id} of {collection.name} was skipped: {error}", of="memory", id=point.id)
                continue
            memory = _with_sources_and_time(memory, point, calls, now)
            yield replace(memory, scope=qualified(memory.scope), searchable=None if point.has_vector else False)

    def stored(self, ids: Many[str]) -> dict[str, Memory | None]:
        """Those of these memories that a collection holds now. One that cannot be read is None."""
        found: dict[str, Memory | None] = {}
        for collection in self.collections if ids else ():
            items = list(collection.points(Selection(ids=frozenset(ids))))
            points = [item for item in items if isinstance(item, Point)]
            calls = self.calls_of(scope_of(point.payload) for point in points)
            for item in (*items, *self.memories(collection, points, calls)):
                if not isinstance(item, Point) and item.id is not None and item.id in ids:
                    found.setdefault(item.id, item if isinstance(item, Memory) else None)
        return found

    def with_scopes(self, history: HistoryFile, rows: Sequence[Audit], known: dict[str, Memory]) -> Iterator[Audit]:
        """The rows, each with its memory's scope where that can be found. `known` spares looking memories up."""
        ids = {row.memory for row in rows if row.memory and row.memory not in known}
        stored = self.stored(ids)
        recorded, inferred = self.former_owners(history, ids - stored.keys())
        for row in rows:
            key = row.memory or ""
            if memory := known.get(key) or stored.get(key):
                backdated = row.action == "add" and memory.valid_at is not None
                yield replace(row, scope=memory.scope, at=memory.at if backdated else row.at)
            elif key in inferred:
                note = {"owner": "inferred from the messages that Mem0 saved with it"}
                yield replace(row, scope=inferred[key], extra={**(row.extra or {}), **note})
            else:
                yield replace(row, scope=recorded.get(key))

    def former_owners(self, history: HistoryFile, ids: Many[str]) -> tuple[dict[str, Scope], dict[str, Scope]]:
        """The owners of memories that no collection holds: those a backend recorded, and those inferred."""
        recorded = {key: scope for key, scope in self.deleted().items() if key in ids} if ids else {}
        if not ids or not history.keeps_messages:
            return recorded, {}
        rows = history.rows_of(key for key in ids if key not in recorded)
        # A row with a role is a message stored as it was, by a call that saves no messages.
        added = [row for row in rows if row.action == "add" and "role" not in (row.extra or ())]
        calls = Calls(history.messages_in(minutes_after(row.at for row in added)) if added else ())
        owners = {row.memory or "": calls.owner(row.after or "", row.at) for row in added}
        return recorded, {key: owner for key, owner in owners.items() if owner}

    def deleted(self) -> dict[str, Scope]:
        found: dict[str, Scope] = {}
        for collection in self.collections:
            qualified = self.qualifier(collection)
            found.update({key: qualified(scope) or scope for key, scope in collection.deleted().items()})
        return found

    def missing_from_collections(self, history: HistoryFile) -> set[str]:
        """The memories that the history names and no collection holds."""
        absent: set[str] = set()
        for batch in batches(history.memory_ids(), _ID_BATCH):
            absent |= set(batch).difference(*(collection.present(batch) for collection in self.collections))
        return absent

    def deleted_from(self, history: HistoryFile, scopes: Sequence[Scope]) -> set[str]:
        """At least the memories for which `former_owners` would name one of these scopes."""
        keys = set(map(scope_key, scopes))
        ids = {key for key, scope in self.deleted().items() if scope_key(scope) in keys}
        minutes = minutes_before(message.at for message in history.messages_of(scopes))
        return ids | history.created_in(minutes) if minutes else ids


def by_memory(rows: Iterable[Audit]) -> dict[str, list[Audit]]:
    grouped = defaultdict(list)
    for row in rows:
        if row.memory:
            grouped[row.memory].append(row)
    return grouped


def is_extracted(point: Point) -> bool:
    """Whether 2.x extracted this memory from messages. Only such a call saves its messages."""
    return is_from_v2(point.payload) and "role" not in point.payload and "memory_type" not in point.payload


def _with_sources_and_time(memory: Memory, point: Point, calls: Calls, now: datetime) -> Memory:
    """The memory with its likely sources, and with the time of its writing if the caller gave it another date."""
    stamp = written = memory.at
    inserted, extracted = point.stored_at, is_extracted(point)
    coarse = stamp is not None and not stamp.microsecond
    call = calls.source_of(memory.text, memory.scope, stamp, whole_seconds=coarse) if extracted else None
    by_caller = not is_own_stamp(point.payload.get("created_at"))
    if call is None and inserted is not None and (stamp is None or abs(inserted - stamp) > _SKEW):
        call = calls.source_of(memory.text, memory.scope, inserted, whole_seconds=True) if extracted else None
        # A late insert with Mem0's own timestamp and no matching call is a migration, so the timestamp is right.
        written = call.at if call else inserted if by_caller else stamp
    elif call is None and by_caller:
        call = next((call for call in calls.of(memory.scope) if extracted and call.mentions(memory.text)), None)
        written = call.at if call else None if stamp and stamp - now > _SKEW else stamp
    sources = tuple(message.id for message in call.messages) if call else None
    return replace(memory, likely_sources=sources, at=written, valid_at=None if written == stamp else stamp)
