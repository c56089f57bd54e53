"""A slice that a snapshot's index serves. It answers as `Evidence` does, and reads only the records that it must.

Whatever is not overridden here goes through the lists, and so reads them whole: slower, and just as right.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.evidence import Evidence, user_name
from whymem._engine.evidence.identity import Identity
from whymem._engine.evidence.indexed_records import INDEXED_KINDS, IndexedRecords, code_version
from whymem._engine.evidence.source import Source
from whymem._judge.lookup import Corpus, StoredTexts
from whymem._model.records import KINDS, Audit, Memory, Message, Record, Scope, time_key
from whymem._model.scopes import scope_key
from whymem.adapter._contract import IndexedScopes, Selection

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")
_INDEXED = frozenset(INDEXED_KINDS)
_WIDENING = [timedelta(minutes=8**step) for step in range(8)]


class IndexedEvidence(Evidence):
    memories: IndexedRecords[Memory]
    messages: IndexedRecords[Message]
    audits: IndexedRecords[Audit]

    def __init__(self, source: Source, identity: Identity, scopes: list[Scope], index: IndexedScopes) -> None:
        self._index = index
        super().__init__(source, identity, scopes=scopes)

    @staticmethod
    def can_read(index: IndexedScopes) -> bool:
        return index.table("code") == code_version()

    def _read(self, scopes: tuple[Scope | None, ...]) -> RecordCache:
        indexed = set(map(scope_key, self._index.scopes))
        others = list(self.source.read(Selection(kinds=frozenset(KINDS) - _INDEXED, scopes=scopes)))
        if unindexed := tuple(scope for scope in scopes if scope_key(scope) not in indexed):
            others += self.source.read(Selection(kinds=_INDEXED, scopes=unindexed))
        return _IndexedCache(self.source, others, self._index)

    @cached_property
    def corpus(self) -> Corpus:
        memories, messages = (
            StoredTexts(records, records.size, self._index.table) for records in (self.memories, self.messages)
        )
        authors = {*json.loads(self._index.table("authors")), *filter(None, map(user_name, self.messages.others))}
        return Corpus(memories, messages, [answer.text for answer in self.answers], owners=self._names, authors=authors)

    def messages_until(self, moment: datetime, most: int) -> list[Message]:
        last = [*self.messages.until(moment, most), *reversed(super().messages_until(moment, most))]
        return sorted(last, key=time_key)[::-1][:most]

    def written_around(self, moment: datetime, reach: timedelta) -> list[Memory]:
        near = (memory for memory in self.memories.others if memory.at and abs(memory.at - moment) <= reach)
        return self._first_written([*self.memories.around(moment, reach), *near])

    def layer_sample(self, memory: Memory, most: int) -> Sequence[Memory]:
        def is_peer(other: Memory) -> bool:
            return other.layer == memory.layer and other.id != memory.id

        first = list(islice(filter(is_peer, self.memories.stored()), most))
        for reach in _WIDENING:
            if memory.at and len(near := list(filter(is_peer, self.memories.around(memory.at, reach)))) >= most:
                return [*{other.id: other for other in (*first, *near)}.values(), *self.memories.others]
        return self.memories

    @cached_property
    def children(self) -> Mapping[str, list[Memory]]:
        others = self.memories.others
        places: dict[str, list[int]] = {}
        for place, memory in enumerate(others):
            places.setdefault(memory.id, []).append(place)
        unindexed = self._children_among(self._memories_with(names=self.cache.eventful()))

        def citing(key: str) -> list[Memory]:
            native = getattr(self.cache.by_id.get(key), "native_id", None)
            names = (key,) if native is None else (key, native)
            ids = {memory.id for memory in (*self.memories.having("sources", *names), *unindexed.get(key, ()))}
            ids.update(row.memory for row in self.audits.having("sources", *names) if row.memory)
            later = (others[place] for place in sorted(place for name in ids for place in places.get(name, ())))
            return self._children_among([*self.memories.having("id", *ids), *later]).get(key, [])

        return _OnDemand(citing, lambda: self._children_among(self.memories))

    @cached_property
    def _by_write(self) -> Mapping[int, list[Memory]]:
        others = self._writes_among(self.memories.others)
        return _OnDemand(
            lambda slot: [*self.memories.having("write", str(slot)), *others.get(slot, ())],
            lambda: self._writes_among(self.memories),
        )

    @cached_property
    def _turns(self) -> Mapping[str, list[Message]]:
        others = self._turns_among(self.messages.others)
        return _OnDemand(
            lambda thread: [*self.messages.having("thread", thread), *others.get(thread, ())],
            lambda: self._turns_among(self.messages),
        )

    @cached_property
    def _timeline(self) -> list[Message]:
        return sorted((message for message in self.messages.others if message.at), key=time_key)

    def _memories_with(self, *fields: str, names: Sequence[str] = ()) -> Sequence[Memory]:
        keys = {"set": fields, "id": names, "native_id": names}
        places = set[int]().union(*map(self.memories.places_having, keys, keys.values()))
        return [*map(self.memories.__getitem__, sorted(places)), *self.memories.others]


class _IndexedCache(RecordCache):
    """A snapshot gets no index if two of its records have one id, so the others cannot clash with the indexed."""

    def __init__(self, source: Source, others: Iterable[Record], index: IndexedScopes) -> None:
        super().__init__(source, others)
        self._by_kind = super().by_kind()
        self._read: dict[str, Record] = {}
        self._by_kind |= {kind: IndexedRecords(index, kind, self._by_kind[kind], self._on_read) for kind in _INDEXED}
        self._indexed: list[IndexedRecords[Any]] = [self._by_kind[kind] for kind in INDEXED_KINDS]
        self._eventful: list[str] = json.loads(index.table("eventful"))
        self.audits_of = self._rows = _AuditsOf(self._by_kind["audit"], self._audits_of)
        self._others = self.by_id
        self.by_id = _ById(self._indexed, self._read, self._others)

    @property
    def held(self) -> int:
        return len(self._read) + len(self._others)

    def by_kind(self) -> dict[str, Any]:
        return self._by_kind

    def eventful(self) -> list[str]:
        return sorted(dict.fromkeys((*self._eventful, *self._rows.others)), key=self._rows.first_place)

    def _with_native_id(self, key: str) -> Iterable[str]:
        indexed = (record.id for records in self._indexed for record in records.having("native_id", key))
        return chain(indexed, super()._with_native_id(key))

    def _on_read(self, record: Record) -> None:
        self.source.count_indexed_read()
        self._read[record.id] = record


class _ById(MutableMapping[str, Record]):
    """`read` gains each indexed record as its list reads it."""

    def __init__(
        self, indexed: list[IndexedRecords[Any]], read: dict[str, Record], others: MutableMapping[str, Record]
    ) -> None:
        self._indexed, self._read, self._others = indexed, read, others

    def __contains__(self, key: Any) -> bool:
        return key in self._read or key in self._others or any(records.having("id", key) for records in self._indexed)

    def __getitem__(self, key: str) -> Record:
        return (self._read if key in self and key in self._read else self._others)[key]

    def __setitem__(self, key: str, record: Record) -> None:
        (self._read if key in self and key in self._read else self._others)[key] = record

    def __delitem__(self, key: str) -> None:
        raise TypeError("a record that was read stays")

    def __iter__(self) -> Iterator[str]:
        return chain((record.id for records in self._indexed for record in records.stored()), self._others)

    def __len__(self) -> int:
        return sum(records.size for records in self._indexed) + len(self._others)


class _AuditsOf(Mapping[str, list[Audit]]):
    """Each memory's indexed rows, and after them its `others`."""

    def __init__(self, indexed: IndexedRecords[Audit], others: Mapping[str, list[Audit]]) -> None:
        self._indexed, self.others = indexed, others
        self._found: dict[str, list[Audit]] = {}

    def first_place(self, key: str) -> int:
        return min(self._indexed.places_having("memory", [key]), default=self._indexed.size)

    def __getitem__(self, key: str) -> list[Audit]:
        if key not in self._found:
            self._found[key] = self._indexed.having("memory", key)
        if key in self.others or not self._found[key]:
            return self._found[key] + self.others[key]
        return self._found[key]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(chain(filter(None, (row.memory for row in self._indexed.stored())), self.others)))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class _OnDemand(Mapping[_Key, list[_Value]]):
    """Groups that are looked up one by one, until so many were asked for that making them all is quicker."""

    _MOST_LOOKED_UP = 2000

    def __init__(self, one: Callable[[_Key], list[_Value]], every: Callable[[], Mapping[_Key, list[_Value]]]) -> None:
        self._one, self._make_all = one, every
        self._found: dict[_Key, list[_Value]] = {}

    def __getitem__(self, key: _Key) -> list[_Value]:
        if key not in self._found:
            if len(self._found) >= self._MOST_LOOKED_UP:
                return self._all[key]
            self._found[key] = self._one(key)
        if not self._found[key]:
            raise KeyError(key)
        return self._found[key]

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    @cached_property
    def _all(self) -> Mapping[_Key, list[_Value]]:
        return self._make_all()
