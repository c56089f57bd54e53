"""The index of an owner with many records. The core makes its tables, and a snapshot only keeps them."""

import json
import sqlite3
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any

from whymem.adapter import Record, Scope, StoreError
from whymem_adapters.snapshot.blocks import decode_block, item_decoder
from whymem_adapters.snapshot.layout import DAMAGE, NAME, key_column

Owner = Callable[[Scope | None], object]
Tables = Callable[[Mapping[str, Sequence[Record]]], Iterable[tuple[str, bytes]]]
_Blocks = list[tuple[int, int]]
"""Each block's first number and its count."""
_KINDS = ("memory", "message", "audit")


def write_indexes(connection: sqlite3.Connection, records: int, owner_of: Owner, tables: Tables) -> None:
    # Records that share an id are merged when they are read, which takes reading them all.
    sql = "SELECT count(DISTINCT key) FROM lookup WHERE key >= ? AND key < ?"
    if connection.execute(sql, (key_column(NAME), key_column(NAME) + b"\xff")).fetchone() != (records,):
        return
    owners: dict[object, tuple[set[str], dict[str, _Blocks]]] = {}
    sql = f"SELECT first, count, scope, kind FROM block WHERE kind IN {_KINDS} ORDER BY first"
    for first, count, scope, kind in connection.execute(sql):
        scopes, blocks = owners.setdefault(owner_of(json.loads(scope)), (set(), {kind: [] for kind in _KINDS}))
        scopes.add(scope)
        blocks[kind].append((first, count))
    by_size = sorted(owners.values(), key=lambda held: -sum(count for kind in _KINDS for _, count in held[1][kind]))
    for owner, (scopes, blocks) in enumerate(by_size):
        made = tables({kind: _Records(connection, "the snapshot", kind, blocks[kind]) for kind in _KINDS})
        sql = "INSERT INTO owner_table VALUES (?, ?, ?, ?)"
        if connection.executemany(sql, ((owner, name, zlib.crc32(data), data) for name, data in made)).rowcount > 0:
            layout = json.dumps([sorted(scopes), blocks]).encode()
            connection.execute(sql, (owner, "", zlib.crc32(layout), layout))
            connection.executemany("INSERT INTO owner VALUES (?, ?)", ((scope, owner) for scope in scopes))


class OwnerIndex:
    """It keeps the file open, so that a snapshot which is replaced meanwhile is not mixed with the new one."""

    def __init__(self, connection: sqlite3.Connection, label: str, owner: int) -> None:
        self._connection, self._label, self._owner = connection, label, owner
        scopes, self._blocks = json.loads(self.table(""))
        self.scopes: Sequence[Scope | None] = json.loads(f"[{','.join(scopes)}]")

    def records(self, kind: str, /) -> Sequence[Record]:
        return _Records(self._connection, self._label, kind, self._blocks[kind])

    def table(self, name: str, /) -> bytes:
        sql = "SELECT checksum, data FROM owner_table WHERE owner = ? AND name = ?"
        data: bytes = _checked(self._connection, self._label, sql, self._owner, name)[0]
        return data


class _Records(Sequence[Record]):
    def __init__(self, connection: sqlite3.Connection, label: str, kind: str, blocks: _Blocks) -> None:
        self._connection, self._label, self._kind, self._blocks = connection, label, kind, blocks
        self._starts = [0, *accumulate(count for _, count in blocks)]
        self._opened: dict[int, Callable[[int], Record]] = {}

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: Any) -> Any:
        number = bisect_right(self._starts, place) - 1
        if number not in self._opened:
            self._opened[number] = item_decoder(self._kind, *self._block(number))
        return self._opened[number](place - self._starts[number])

    def __iter__(self) -> Iterator[Record]:
        for number in range(len(self._blocks)):
            self._opened.pop(number, None)
            yield from decode_block(self._kind, *self._block(number))

    def _block(self, number: int) -> tuple[bool, bytes]:
        sql = "SELECT checksum, data, packed FROM block WHERE first = ?"
        data, packed = _checked(self._connection, self._label, sql, self._blocks[number][0])
        return packed, data


def _checked(connection: sqlite3.Connection, label: str, sql: str, *keys: object) -> list[Any]:
    """The columns after the checksum. A row that is missing is damage too, and never an empty answer."""
    try:
        checksum, *columns = connection.execute(sql, keys).fetchone()
        if zlib.crc32(columns[0]) == checksum:
            return list(columns)
    except DAMAGE:
        pass
    raise StoreError(f"{label} is damaged; copy it again")
