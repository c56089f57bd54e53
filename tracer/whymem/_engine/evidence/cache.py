"""The records at hand, by id, with more fetched when a pointer leads outside them."""

from collections.abc import Iterable, Mapping, MutableMapping
from typing import Any

from msgspec.structs import replace

from whymem._engine.evidence.source import Source
from whymem._model.records import KINDS, Audit, Gap, Memory, Record, text_of
from whymem._stores.reader import merged
from whymem.adapter._contract import Selection

_NEVER_SOURCES = ("audit", "recall", "job", "entity")


class RecordCache:
    def __init__(self, source: Source, records: Iterable[Record]) -> None:
        self.source = source
        self.by_id: MutableMapping[str, Record] = {}
        self._audits_of: dict[str, list[Audit]] = {}
        self.audits_of: Mapping[str, list[Audit]] = self._audits_of
        self._by_native: dict[str, list[str]] = {}
        self._asked: set[str] = set()
        self.add(records)

    @property
    def held(self) -> int:
        """How many records are in memory."""
        return len(self.by_id)

    def by_kind(self) -> dict[str, Any]:
        """A list of the records of each kind."""
        by_kind: dict[str, list[Record]] = {kind: [] for kind in KINDS}
        for record in self.by_id.values():
            by_kind[record.kind].append(record)
        return by_kind

    def eventful(self) -> list[str]:
        """At least the ids in `audits_of` whose rows do more than add a stored memory with the text that it has."""
        return list(self.audits_of)

    def add(self, records: Iterable[Record]) -> None:
        by_id = self.by_id
        for record in records:
            if record.id in by_id:
                self._note_clash(by_id[record.id], record)
                by_id[record.id] = merged(by_id[record.id], record)
                continue
            by_id[record.id] = record
            if record.native_id is not None:
                self._by_native.setdefault(record.native_id, []).append(record.id)
            if type(record) is Audit and record.memory:
                self._audits_of.setdefault(record.memory, []).append(record)

    def _note_clash(self, first: Record, second: Record) -> None:
        stores = [(record.origin or {}).get("store") for record in (first, second)]
        if stores[0] != stores[1] and (first.kind, text_of(first).split()) != (second.kind, text_of(second).split()):
            reason = f"{stores[0]} and {stores[1]} give the id {first.id} to different records; the first is used"
            self.source.gaps[Gap(reason, harmless=first.kind == second.kind)] = None

    def prefetch(self, ids: Iterable[str]) -> None:
        """Fetch these ids, unless they are here. That read comes after the slice's, so it also sees a late write."""
        missing = frozenset(key for key in ids if key not in self.by_id and key not in self._asked)
        if missing:
            self._asked |= missing
            self.add(self.source.read(Selection(ids=missing)))

    def get(self, key: str | None, *kinds: str) -> Record | None:
        found = self.all(key, *kinds)
        return found[0] if found else None

    def all(self, key: str | None, *kinds: str) -> list[Record]:
        """What a pointer can mean: the record with that id, else those with it as their native id."""
        if key is None:
            return []
        if key in self.by_id and (not kinds or self.by_id[key].kind in kinds):
            return [self.by_id[key]]
        records = [self.by_id[other] for other in sorted(self._with_native_id(key))]
        return [record for record in records if (record.kind in kinds if kinds else record.kind not in _NEVER_SOURCES)]

    def _with_native_id(self, key: str) -> Iterable[str]:
        return self._by_native.get(key, ())

    def with_vectors(self, memories: Iterable[Memory]) -> list[Memory]:
        """These memories with their embeddings, which a store may leave out until asked."""
        found = {memory.id: memory for memory in memories}
        if bare := frozenset(key for key, memory in found.items() if memory.embedding is None):
            for record in self.source.read(Selection(kinds=frozenset({"memory"}), ids=bare, embeddings=True)):
                if isinstance(record, Memory) and record.id in found and record.embedding is not None:
                    found[record.id] = replace(found[record.id], embedding=record.embedding)
        return list(found.values())

    def has_changed(self, ids: Iterable[str]) -> bool:
        """Whether reading these rows again shows something else, as it does after a torn read."""
        wanted = frozenset(ids)
        fresh = RecordCache(self.source, self.source.read(Selection(ids=wanted)))
        if self.source.limit_reason:
            return False
        return any(_state(self.by_id.get(key)) != _state(fresh.by_id.get(key)) for key in wanted | fresh.by_id.keys())


def _state(record: Record | None) -> object:
    names = ("id", "text", "live", "retired_at", "superseded_by", "status", "outputs")
    return record and tuple(getattr(record, name, None) for name in names)
