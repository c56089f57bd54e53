"""The tables that a snapshot keeps for an owner with many records, and the lists of records that read them.

They hold nothing that the records do not, and only the code that wrote them reads them. So their layout is free to
change, and a change to the tokenizer cannot leave them stale.
"""

import hashlib
import json
import math
import os
import sys
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import Stemmer
import text_to_num

from whymem._engine.evidence.evidence import user_name, write_slot
from whymem._judge.lookup import corpus_tables
from whymem._model.records import EARLIEST, Audit, Memory, Message, Record, Scope
from whymem._model.scopes import TRANSIENT_KEYS, scope_key
from whymem.adapter._contract import IndexedScopes

Kind = TypeVar("Kind", Memory, Message, Audit)

FEWEST_RECORDS = 500
"""An owner with fewer memories and messages is read whole as quickly."""
_UNDATED = -1
_MICROSECOND = timedelta(microseconds=1)
_COARSEST = timedelta(days=1) // _MICROSECOND
"""Times that are further apart prove their order, whatever their precision."""

_KEYS: dict[str, dict[str, Callable[[Any], Iterable[str | None]]]] = {
    "memory": {
        "id": lambda memory: (memory.id,),
        "native_id": lambda memory: (memory.native_id,),
        "sources": lambda memory: memory.sources or (),
        "write": lambda memory: (str(write_slot(memory.at)),) if memory.at and not memory.sources else (),
        "set": lambda memory: (
            name
            for name in ("retired_at", "superseded_by", "entities", "live")
            if getattr(memory, name) not in (None, True, ())
        ),
    },
    "message": {
        "id": lambda message: (message.id,),
        "native_id": lambda message: (message.native_id,),
        "thread": lambda message: (message.thread,),
    },
    "audit": {
        "id": lambda row: (row.id,),
        "native_id": lambda row: (row.native_id,),
        "memory": lambda row: (row.memory or None,),
        "sources": lambda row: row.sources or (),
    },
}
"""The keys by which a record of each kind can be found. Under `set` they are the names of its fields."""
INDEXED_KINDS = tuple(_KEYS)


def index_owner(scope: Scope | None) -> object:
    """Scopes that give the same value share an index, since a trace that reads one of them reads them all."""
    lasting = {key: value for key, value in (scope or {}).items() if key not in TRANSIENT_KEYS}
    return scope_key(lasting or {key: value for key, value in (scope or {}).items() if key == "agent"})


def index_tables(records: Mapping[str, Sequence[Any]]) -> Iterator[tuple[str, bytes]]:
    """The tables for one owner's records of each kind, by name. None if they are few."""
    if len(records["memory"]) + len(records["message"]) < FEWEST_RECORDS:
        return
    for kind in INDEXED_KINDS:
        yield from ((f"{kind} {name}", data) for name, data in _key_tables(kind, records[kind]))
    yield "eventful", json.dumps(_eventful(records["memory"], records["audit"])).encode()
    yield "authors", json.dumps(sorted(set(filter(None, map(user_name, records["message"]))))).encode()
    yield from corpus_tables(*([record.text for record in records[kind]] for kind in ("memory", "message")))
    yield "code", code_version()


def _key_tables(kind: str, records: Iterable[Record]) -> Iterator[tuple[str, bytes]]:
    keys = {field: array("Q") for field in _KEYS[kind]}
    times, seqs = array("q"), []
    for place, record in enumerate(records):
        for field, keys_of in _KEYS[kind].items():
            for key in keys_of(record):
                if key is not None:
                    keys[field].append(_hashed(key) | place)
        times.append(_microseconds(record.at) if record.at else _UNDATED)
        seqs.append(record.seq or 0)
    yield from ((f"by {field}", array("Q", sorted(entries)).tobytes()) for field, entries in keys.items())
    dated = sorted((place for place, at in enumerate(times) if at != _UNDATED), key=seqs.__getitem__)
    yield "timeline", array("I", sorted(dated, key=times.__getitem__)).tobytes()
    yield "times", times.tobytes()


def _eventful(memories: Iterable[Memory], rows: Sequence[Audit]) -> list[str]:
    """The ids with an audit row that does more than add a stored memory with the text that it has."""
    texts = {memory.id: memory.text for memory in memories} if rows else {}
    others = (
        row for row in rows if row.action != "add" or row.after is None or row.after != texts.get(row.memory or "")
    )
    return sorted({row.memory for row in others if row.memory})


@cache
def code_version() -> bytes:
    """A hash of all the code that the tables depend on."""
    core = Path(__file__).parents[2]
    files = sorted((*core.glob("_judge/**/*.py"), *core.glob("_engine/evidence/*.py")))
    if not files:
        # An installation without sources cannot tell, so it matches no other.
        return os.urandom(32)
    # text2num does not state its version, and asking the package's metadata would take longer than a search.
    sizes = sorted(file.stat().st_size for file in Path(text_to_num.__file__).parent.glob("*.*"))
    libraries = repr((Stemmer.version(), sizes, unicodedata.unidata_version, sys.byteorder))
    return hashlib.sha256(b"".join((*map(Path.read_bytes, files), libraries.encode()))).digest()


class IndexedRecords(Sequence[Kind]):
    """An owner's records of one kind, each read when it is first needed, and after them the slice's others."""

    def __init__(self, index: IndexedScopes, kind: str, others: list[Kind], on_read: Callable[[Record], None]) -> None:
        self._index, self._kind, self._on_read = index, kind, on_read
        self._stored: Sequence[Any] = index.records(kind)
        self.size = len(self._stored)
        """How many are the owner's."""
        self.others: list[Kind] = others
        self._held: dict[int, Kind] = {}
        self._all: list[Kind] | None = None
        self._keys: dict[str, Sequence[int]] = {}

    def __len__(self) -> int:
        return self.size + len(self.others)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[number] for number in range(len(self))[place]]
        if (record := self._held.get(place)) is not None:
            return record
        place = range(len(self))[place]
        return self._hold(place, self._stored[place]) if place < self.size else self.others[place - self.size]

    def __iter__(self) -> Iterator[Kind]:
        return chain(self.stored(), self.others)

    def extend(self, records: Iterable[Kind]) -> None:
        self.others.extend(records)

    def stored(self) -> Iterator[Kind]:
        """Every one of the owner's."""
        return self._scan() if self._all is None else iter(self._all)

    def having(self, field: str, *keys: str) -> list[Kind]:
        """The owner's records with any of these keys, in order."""
        wanted, keys_of = set(keys), _KEYS[self._kind][field]
        found = map(self.__getitem__, sorted(self.places_having(field, wanted)))
        return [record for record in found if not wanted.isdisjoint(keys_of(record))]

    def places_having(self, field: str, keys: Iterable[str]) -> set[int]:
        """The same as places, with perhaps a few more. No record is read."""
        if field not in self._keys:
            self._keys[field] = array("Q", self._index.table(f"{self._kind} by {field}"))
        entries = self._keys[field]
        return {
            entry - start
            for start in (map(_hashed, keys) if entries else ())
            for entry in entries[bisect_left(entries, start) : bisect_left(entries, start + 2**32)]
        }

    def until(self, moment: datetime, most: int) -> list[Kind]:
        """The last of the owner's records up to a moment, earliest first."""
        end = bisect_right(self._timeline, _microseconds(moment), key=self._times.__getitem__)
        return [self[place] for place in self._timeline[max(0, end - most) : end]]

    def around(self, moment: datetime, reach: timedelta) -> list[Kind]:
        """The owner's records from this close to a moment, in order."""
        middle, half, key = _microseconds(moment), reach // _MICROSECOND, self._times.__getitem__
        start, end = (
            bisect_left(self._timeline, middle - half, key=key),
            bisect_right(self._timeline, middle + half, key=key),
        )
        return [self[place] for place in sorted(self._timeline[start:end])]

    def prefilter(
        self, since: datetime | None, until: datetime | None, threads: Collection[str] | None
    ) -> Callable[[int], bool]:
        """A test of a place that reads no record. It fails only what is surely outside these times or threads."""
        times, size = self._times if since or until else None, self.size
        start = _microseconds(since) - _COARSEST if since else 0
        end = _microseconds(until) + _COARSEST if until else math.inf
        turns = None if threads is None else self.places_having("thread", threads)
        return lambda place: (
            place >= size
            or (
                (turns is None or place in turns)
                and (times is None or start <= times[place] <= end or times[place] == _UNDATED)
            )
        )

    def _scan(self) -> Iterator[Kind]:
        yield from map(self._hold, range(self.size), self._stored)
        self._all = [self._held[place] for place in range(self.size)]

    def _hold(self, place: int, record: Kind) -> Kind:
        if (held := self._held.setdefault(place, record)) is record:
            self._on_read(record)
        return held

    @cached_property
    def _timeline(self) -> Sequence[int]:
        return array("I", self._index.table(f"{self._kind} timeline"))

    @cached_property
    def _times(self) -> Sequence[int]:
        return array("q", self._index.table(f"{self._kind} times"))


def _hashed(key: str) -> int:
    """The upper half of an entry. The lower half is the place."""
    return crc32(key.encode(errors="surrogatepass")) << 32


def _microseconds(moment: datetime) -> int:
    return (moment - EARLIEST) // _MICROSECOND
