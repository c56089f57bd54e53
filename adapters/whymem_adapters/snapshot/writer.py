"""Writing a snapshot in bounded memory."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from whymem._progress import Progress
from whymem._records import Scope, pointers, searchable_text
from whymem._times import format_time
from whymem.adapter import Audit, Coverage, Gap, Memory, Message, Record, SearchProfile
from whymem_adapters.snapshot import APPLICATION_ID
from whymem_adapters.snapshot.blocks import Zones, encode_block, encode_record, encode_vector
from whymem_adapters.snapshot.layout import (
    BLOCK_RECORDS,
    FORMAT,
    INDEXES,
    TABLES,
    Way,
    key_column,
    scope_column,
)
from whymem_adapters.snapshot.words import WordWriter

BUFFER_BYTES = 32 * 2**20
"""How much may wait for its block to fill. With many scopes, blocks are written short instead."""
_BLOCK_BYTES = 2**18
_OVERHEAD_BYTES = 600


class Written(NamedTuple):
    records: int
    gaps: int
    first_gaps: list[Gap]


class _Waiting(NamedTuple):
    data: bytes
    zones: Zones
    vector: bytes | None
    text: str
    keys: list[tuple[int, str]]


class _Block:
    def __init__(self, scope: Scope | None, kind: str, packed: bool) -> None:
        self.scope, self.kind, self.packed = scope, kind, packed
        self.records: list[_Waiting] = []
        self.size = 0


def write_snapshot(
    path: Path, items: Iterable[Record | Gap], *, search: SearchProfile | None = None, recall_advice: str | None = None
) -> Written:
    """Write the items to a new file. A failed write is an OSError."""
    try:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            writer = _Writer(connection)
            with Progress("copying", scan=False) as progress:
                for count, item in enumerate(items):
                    writer.add(item)
                    if not count % 512:
                        progress.update(count)
            meta = {"written": format_time(datetime.now(UTC)), "search": search, "recall_advice": recall_advice}
            return writer.finish(meta)
    except sqlite3.Error as error:
        raise OSError(f"{error} (check the free space there and in the temporary folder)") from None


class _Writer:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._words = WordWriter(connection)
        self._blocks: dict[object, _Block] = {}
        self._waiting = self._written = self._claims = 0
        # The caller renames the file only once it is whole, so it needs no journal.
        settings = ("page_size = 16384", "journal_mode = OFF", "synchronous = OFF", "cache_size = -16000")
        marks = (f"application_id = {int.from_bytes(APPLICATION_ID)}", f"user_version = {FORMAT}")
        for setting in (*settings, *marks):
            connection.execute(f"PRAGMA {setting}")
        for statement in ("BEGIN", *TABLES, "CREATE TEMP TABLE unsorted (way, key, number)"):
            connection.execute(statement)

    def add(self, item: Record | Gap) -> None:
        if isinstance(item, Gap):
            data = json.dumps(msgspec.structs.asdict(item)).encode()
            self._connection.execute("INSERT OR IGNORE INTO gap VALUES (?)", (data,))
            return
        packed, data, zones = encode_record(item)
        key = (None if item.scope is None else tuple(item.scope.items()), item.kind, packed)
        block = self._blocks.get(key)
        if block is None:
            block = self._blocks[key] = _Block(item.scope, item.kind, packed)
        vector = encode_vector(item.embedding) if isinstance(item, Memory) and item.embedding is not None else None
        block.records.append(_Waiting(data, zones, vector, searchable_text(item), _keys(item)))
        self._claims += isinstance(item, Coverage)
        size = 2 * len(data) + len(vector or b"") + _OVERHEAD_BYTES
        block.size += size
        self._waiting += size
        if len(block.records) == BLOCK_RECORDS or block.size > _BLOCK_BYTES:
            self._write(self._blocks.pop(key))
        elif self._waiting > BUFFER_BYTES:
            self._write_all()

    def finish(self, meta: Mapping[str, object]) -> Written:
        self._write_all()
        self._words.flush()
        connection = self._connection
        rows = [(key, json.dumps(msgspec.to_builtins(value))) for key, value in meta.items()]
        connection.executemany("INSERT INTO meta VALUES (?, ?)", rows)
        with Progress("indexing", scan=False) as progress:
            # Python sees Ctrl-C only when it runs, and the sort is one long statement.
            connection.set_progress_handler(lambda: progress.update(0), 100_000)
            try:
                connection.execute("INSERT OR IGNORE INTO lookup SELECT * FROM unsorted ORDER BY way, key, number")
                for statement in (*INDEXES, "COMMIT"):
                    connection.execute(statement)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                    raise KeyboardInterrupt from None
                raise
        (gaps,) = connection.execute("SELECT count(*) FROM gap").fetchone()
        first = connection.execute("SELECT data FROM gap ORDER BY rowid LIMIT 5")
        return Written(self._written - self._claims, gaps, [Gap(**json.loads(data)) for (data,) in first])

    def _write_all(self) -> None:
        for block in self._blocks.values():
            self._write(block)
        self._blocks.clear()

    def _write(self, block: _Block) -> None:
        records, first, connection = block.records, self._written, self._connection
        self._written += len(records)
        self._waiting -= block.size
        data = encode_block(block.packed, block.scope, [r.data for r in records], [r.zones for r in records])
        connection.execute(
            "INSERT INTO block VALUES (?, ?, ?, ?, ?, ?, ?)",
            (first, len(records), scope_column(block.scope), block.kind, block.packed, zlib.crc32(data), data),
        )
        if block.kind == Coverage.kind:
            return
        numbered = list(enumerate(records, first))
        if vectors := [(number, record.vector) for number, record in numbered if record.vector]:
            connection.executemany("INSERT INTO vector VALUES (?, ?)", vectors)
        connection.executemany(
            "INSERT INTO unsorted VALUES (?, ?, ?)",
            [(way, key_column(key), number) for number, record in numbered for way, key in record.keys],
        )
        self._words.add(block.kind, first, [record.text for record in records])


_NAME, _AUDITED, _CITED, _THREAD = map(int, (Way.NAME, Way.AUDITED, Way.CITED, Way.THREAD))


def _keys(record: Record) -> list[tuple[int, str]]:
    keys = [(_NAME, record.id)]
    if record.native_id is not None:
        keys.append((_NAME, record.native_id))
    if isinstance(record, Message):
        return keys if record.thread is None else [*keys, (_THREAD, record.thread)]
    if isinstance(record, Audit) and record.memory is not None:
        keys.append((_AUDITED, record.memory))
    return keys + [(_CITED, pointer) for pointer in pointers(record)]
