"""What a store holds besides one trace: lists, searches, and the records around a record."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from heapq import nlargest
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from whymem._browse.search import Search, search
from whymem._engine.catalog import Catalog, Copies, Limits, compatible, owner_of
from whymem._model.records import Answer, Audit, Gap, Memory, Message, Record, Scope, pointers, time_key
from whymem._model.scopes import scope_key, sees
from whymem._stores.reader import Reader
from whymem.adapter._contract import Selection

PAGE = 200
_MOST_POINTERS = 500
_LAYER_SAMPLE = 200_000


class Tab(Enum):
    ALL = "All"
    RULES = "Rules"
    MEMORIES = "Memories"
    ANSWERS = "Answers"
    THREADS = "Threads"


_KINDS = {
    Tab.ALL: ("answer", "memory", "message"),
    Tab.RULES: ("memory",),
    Tab.MEMORIES: ("memory",),
    Tab.ANSWERS: ("answer",),
    Tab.THREADS: ("message",),
}


class Query(Struct, frozen=True, kw_only=True):
    tab: Tab = Tab.ALL
    text: str = ""
    scope: Scope | None = None
    layer: str | None = None
    limit: int = PAGE


class Listing(Struct, frozen=True, kw_only=True):
    records: tuple[Record, ...]
    """With no text to search for, a thread is listed as one of its messages."""
    more: bool = False
    """Whether a higher limit would list more."""
    loose: bool = False
    """True when nothing holds every word, and these hold some."""
    sampled: bool = False
    """True when only a part of the store was read, so that newer records may exist."""
    unread: tuple[str, ...] = ()


class Browser:
    """Each call reads the stores afresh. `checkpoint` is called between records, and may raise to give the read up."""

    def __init__(self, reader: Reader, checkpoint: Callable[[], None] = lambda: None) -> None:
        self._reader = reader
        self._checkpoint = checkpoint
        self._unread: dict[str, None] = {}

    def listing(self, query: Query, *, sample: int | None = None) -> Listing:
        """What `search` finds for the text. With none, the newest records.

        A store gives no order, so finding those means reading all. A `sample` stops after so many of each kind.
        """
        if query.text.strip():
            return self._search(query)
        with self._session():
            if query.scope:
                self._reader.scopes_of(query.scope)
            return self._list_tab(query, sample)

    def scopes(self) -> list[Scope]:
        """Whose records there are. The runs of one owner count as one."""
        with self._session():
            return list({scope_key(owner): owner for owner in map(owner_of, self._reader.scopes()) if owner}.values())

    def layers(self) -> list[str]:
        with self._session():
            memories = islice(self._read(Selection(kinds=frozenset({"memory"}))), _LAYER_SAMPLE)
            return sorted({memory.layer for memory in memories if isinstance(memory, Memory) and memory.layer})

    def around(self, record: Record) -> list[Record]:
        """A message's thread or a memory's audit rows, in order. For any other record, those that it points to."""
        with self._session():
            if isinstance(record, Message):
                return list(self._thread(record))
            ids = [record.id, record.native_id] if isinstance(record, Memory) else pointers(record)[:_MOST_POINTERS]
            cache, history = Catalog(self._reader, Limits()).fetch(filter(None, ids))
            if isinstance(record, Memory):
                return list(history.rows(record.id))
            return [other for other in cache.by_id.values() if not isinstance(other, Audit)]

    @contextlib.contextmanager
    def _session(self) -> Iterator[None]:
        with self._reader.session():
            self._checkpoint()
            yield

    def _thread(self, message: Message) -> list[Message]:
        turns = {message.id: message}
        if message.thread is not None:
            for record in self._read(Selection(kinds=frozenset({"message"}), threads=frozenset({message.thread}))):
                if isinstance(record, Message) and compatible(record.scope, message.scope):
                    turns.setdefault(record.id, record)
        # The turn that was asked about comes first, so it is its copy that goes.
        copies = Copies()
        distinct = [turn for turn in turns.values() if not copies.is_copy(turn)]
        return sorted(distinct, key=lambda turn: (*time_key(turn), turn.role == "assistant", len(turn.id), turn.id))

    def _list_tab(self, query: Query, sample: int | None) -> Listing:
        scopes: tuple[Scope | None, ...] = ()
        if query.scope:
            scopes = (*(scope for scope in self._reader.scopes() if sees(query.scope, scope)), None)
        found: list[Record] = []
        sampled = False
        for kind in _KINDS[query.tab]:
            records = self._matching(query, kind, Selection(scopes=scopes))
            once = _once(islice(records, sample), several_stores=len(self._reader.adapters) > 1)
            found += nlargest(query.limit + 1, _one_for_a_thread(once), key=time_key)
            sampled |= next(records, None) is not None
        logged = {(record.text, scope_key(owner_of(record.scope))) for record in found if isinstance(record, Answer)}
        listed = [
            record
            for record in sorted(found, key=time_key, reverse=True)
            if not (isinstance(record, Message) and record.role == "assistant" and record.thread is None)
            or (record.text, scope_key(owner_of(record.scope))) not in logged
        ]
        return Listing(
            records=tuple(listed[: query.limit]),
            more=len(found) > query.limit,
            sampled=sampled,
            unread=tuple(self._unread),
        )

    def _search(self, query: Query) -> Listing:
        kinds = () if query.tab is Tab.ALL else ("rule",) if query.tab is Tab.RULES else _KINDS[query.tab]
        layer = query.layer if query.tab in (Tab.ALL, Tab.MEMORIES) else None
        asked = Search(text=query.text, scope=query.scope, kinds=kinds, layer=layer, limit=query.limit)
        found = search(self._reader, asked, checkpoint=self._checkpoint)
        return Listing(records=found.records, more=found.total > query.limit, loose=found.loose, unread=found.unread)

    def _matching(self, query: Query, kind: str, selection: Selection) -> Iterator[Record]:
        layer = query.layer if query.tab in (Tab.ALL, Tab.MEMORIES) else None
        if query.tab is Tab.RULES:
            layer = "rule"
        if layer and kind != "memory":
            return
        records = self._read(replace(selection, kinds=frozenset({kind})))
        for record in self._with_deleted(records, selection) if kind == "memory" and not layer else records:
            if (not layer or getattr(record, "layer", None) == layer) and sees(query.scope or {}, record.scope):
                yield record

    def _with_deleted(self, memories: Iterator[Record], selection: Selection) -> Iterator[Record]:
        """The memories, and then those that exist only in their audit rows."""
        seen: set[str | None] = set()
        for memory in memories:
            seen |= {memory.id, memory.native_id}
            yield memory
        yield from Catalog(self._reader, Limits()).deleted_memories(selection, seen)

    def _read(self, selection: Selection) -> Iterator[Record]:
        with contextlib.closing(item for item in self._reader.read(selection)) as items:
            for item in items:
                self._checkpoint()
                if not isinstance(item, Gap):
                    yield item
                elif not item.harmless and len(self._unread) < PAGE:
                    self._unread[item.reason] = None


def _once(records: Iterable[Record], *, several_stores: bool) -> Iterator[Record]:
    """Each record once. Of a turn that two stores hold, the copy that knows its thread is kept."""
    seen, copies, threadless = set(), Copies(), []
    for record in records:
        if record.id in seen:
            continue
        seen.add(record.id)
        if not (several_stores and isinstance(record, Message | Answer)):
            yield record
        elif record.thread is None:
            threadless.append(record)
        elif not copies.is_copy(record):
            yield record
    yield from (turn for turn in threadless if not copies.is_copy(turn))


def _one_for_a_thread(records: Iterable[Record]) -> Iterator[Record]:
    """A thread is listed as the last thing that anyone but the agent said in it."""
    threads: dict[object, Message] = {}
    for record in records:
        if isinstance(record, Message) and record.thread is not None:
            key = (record.thread, scope_key(record.scope))
            threads[key] = max(
                record, threads.get(key, record), key=lambda turn: (turn.role != "assistant", time_key(turn))
            )
        else:
            yield record
    yield from threads.values()
