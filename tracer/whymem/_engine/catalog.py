"""The front door for looking records up without a trace: by an id, a thread or a scope, and with their history."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec.structs import replace

from whymem._engine import remarks
from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.copies import Copies
from whymem._engine.evidence.history import History, State
from whymem._engine.evidence.identity import Identity, compatible, normalize_name, owner_of
from whymem._engine.evidence.source import Limits, Source
from whymem._engine.tracer import with_known_key
from whymem._engine.walk import artifact
from whymem._engine.walk.threads import Thread, find_thread
from whymem._model.records import Audit, Memory, Record, Scope
from whymem._model.request import Request
from whymem.adapter._contract import Selection

__all__ = ["Catalog", "Copies", "History", "Limits", "State", "compatible", "normalize_name", "owner_of"]

_BATCH = 200


class Catalog(Source):
    """A bounded read of the stores, in which an id or a scope means what it would mean to a trace."""

    def known_scope(self, scope: Scope | None) -> tuple[Scope | None, list[str]]:
        """The scope under this store's own key, and a note if that is another than the one given."""
        request, notes = with_known_key(self, Request(artifact="", scope=scope))
        return request.scope, notes

    def by_whole_id(self, key: str) -> list[Record]:
        return artifact.by_whole_id(self, key)

    def by_prefix(self, prefix: str) -> list[Record]:
        return artifact.by_prefix(self, prefix)

    def by_short_id(self, key: str) -> list[Record]:
        return artifact.by_short_id(self, key)

    def thread(self, key: str, scope: Scope | None) -> Thread | None:
        return find_thread(self, key, scope)

    def similar_ids(self, key: str, scope: Scope | None) -> str | None:
        return remarks.similar_ids(self, key, scope)

    def why_empty(self, identity: Identity) -> str | None:
        return remarks.empty_scope(self, identity)

    def fetch(self, ids: Iterable[str]) -> tuple[RecordCache, History]:
        """The records with these ids and their audit rows, and the history that those tell."""
        cache = RecordCache(self, ())
        cache.prefetch(ids)
        return cache, History(cache)

    def deleted_memories(self, selection: Selection, stored: set[str | None]) -> Iterator[Memory]:
        """The selected memories that exist only in their audit rows. `stored` has the ids of those that have a row."""
        rows = self.read(replace(selection, kinds=frozenset({"audit"})))
        keys = (row.memory for row in rows if isinstance(row, Audit) and row.memory and row.memory not in stored)
        while batch := list(dict.fromkeys(islice(keys, _BATCH))):
            stored.update(batch)
            _, history = self.fetch(batch)
            for memory in filter(None, map(history.memory, batch)):
                if history.is_audit_only(memory):
                    yield history.as_it_stands(memory)
