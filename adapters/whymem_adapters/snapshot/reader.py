"""Reading a snapshot."""

import contextlib
import json
import sqlite3
import weakref
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import force_setattr

from whymem.adapter import (
    Adapter,
    Coverage,
    Gap,
    IndexedScopes,
    Memory,
    Record,
    Scope,
    SearchProfile,
    Selection,
    StoreError,
    file_version,
)
from whymem_adapters.snapshot.blocks import decode_block, decode_vector
from whymem_adapters.snapshot.indexes import OwnerIndex
from whymem_adapters.snapshot.layout import DAMAGE, FORMAT, scope_column
from whymem_adapters.snapshot.lookups import indexed_owners, single_records, whole_blocks

_BLOCK_OF = "FROM block WHERE first <= ? ORDER BY first DESC LIMIT 1"


class SnapshotAdapter(Adapter):
    exclusive = True
    is_copy = True
    """A search of a folder passes over a snapshot when it finds a live store too."""

    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self.paths = (path,)
        self._held_open: weakref.WeakSet[_Connection] = weakref.WeakSet()
        with self._connect() as connection:
            self.search = msgspec.convert(_meta(connection, "search"), SearchProfile | None)
            self.recall_advice = _meta(connection, "recall_advice")
            self.suggests_saved_recall = _meta(connection, "suggests_saved_recall") is not False

    def version(self) -> object:
        return file_version(self.paths)

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        with self._connect() as connection:
            for (data,) in connection.execute("SELECT data FROM gap ORDER BY rowid"):
                yield msgspec.convert(json.loads(data), Gap)
            whole = whole_blocks(connection, selection)
            for first in whole:
                yield from self._block(connection, first, None, selection.embeddings)
            numbers, done, at = single_records(connection, selection), set(whole), 0
            while at < len(numbers):
                first, count, kind = connection.execute(
                    f"SELECT first, count, kind {_BLOCK_OF}", (numbers[at],)
                ).fetchone()
                end = bisect_left(numbers, first + count, at + 1)
                if first not in done and selection.wants(kind):
                    offsets = [number - first for number in numbers[at:end]]
                    yield from self._block(connection, first, offsets, selection.embeddings)
                at = end

    def coverage(self) -> Iterable[Coverage]:
        with self._connect() as connection:
            firsts = connection.execute("SELECT first FROM block WHERE kind = 'coverage'").fetchall()
            items = [item for (first,) in firsts for item in self._block(connection, first, None, False)]
            if any(isinstance(item, Gap) for item in items):
                raise ValueError("its coverage fails its checksum")
        return [item for item in items if isinstance(item, Coverage)]

    def scopes(self) -> Iterable[Scope]:
        sql = "SELECT DISTINCT scope FROM block INDEXED BY block_by_scope WHERE kind != 'coverage' AND scope != ?"
        with self._connect() as connection:
            scopes = ",".join(scope for (scope,) in connection.execute(sql, (scope_column(None),)))
            return msgspec.convert(json.loads(f"[{scopes}]"), list[Scope])

    def index(self, scopes: Sequence[Scope | None], /) -> IndexedScopes | None:
        with self._connect() as connection:
            if not (owners := indexed_owners(connection, scopes)):
                return None
            self._held_open.add(held := self._open())
            index = OwnerIndex(held, self.label, min(owners.values()))
        return index if owners.keys() >= set(map(scope_column, index.scopes)) else None

    def close(self) -> None:
        for connection in list(self._held_open):
            connection.close()

    def _block(
        self, connection: sqlite3.Connection, first: int, offsets: Sequence[int] | None, embeddings: bool
    ) -> Sequence[Record | Gap]:
        sql = "SELECT count, kind, packed, checksum, data FROM block WHERE first = ?"
        count, kind, packed, checksum, data = connection.execute(sql, (first,)).fetchone()
        if zlib.crc32(data) != checksum:
            return [Gap(f"{self.label} is damaged: {count} {kind} records fail their checksum; copy it again", of=kind)]
        records = decode_block(kind, packed, data, offsets)
        if embeddings and kind == Memory.kind:
            by_offset = dict(zip(range(count) if offsets is None else offsets, records, strict=True))
            sql = "SELECT number - ?1, data FROM vector WHERE number BETWEEN ?1 + ?2 AND ?1 + ?3"
            for offset, vector in connection.execute(sql, (first, min(by_offset), max(by_offset))):
                if offset in by_offset:
                    force_setattr(by_offset[offset], "embedding", decode_vector(vector))
        return records

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(self._open()) as connection:
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if not 1 <= version <= FORMAT:
                    raise StoreError(
                        f"{self.label} is a snapshot of format {version}, and this whymem reads up to {FORMAT}; "
                        "upgrade whymem"
                    )
                yield connection
        except DAMAGE as error:
            raise StoreError(f"cannot read the snapshot {self.label}: {error}; check that the file is whole") from None

    def _open(self) -> "_Connection":
        # A snapshot is only ever replaced, never changed, so it needs no locks.
        uri = f"{self.paths[0].resolve().as_uri()}?mode=ro&immutable=1"
        return sqlite3.connect(uri, uri=True, check_same_thread=False, factory=_Connection)


class _Connection(sqlite3.Connection):
    """Closes when the last index that reads it is dropped."""

    def __del__(self) -> None:
        self.close()


def _meta(connection: sqlite3.Connection, key: str) -> Any:
    """None for a key that is newer than the file."""
    row = connection.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else None
