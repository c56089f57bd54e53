"""Writing a snapshot in bounded memory, but for the index of its largest owner."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from whymem.adapter import (
    Audit,
    Coverage,
    Gap,
    Memory,
    Message,
    Progress,
    Record,
    Scope,
    SearchProfile,
    format_time,
    pointers,
    searchable_text,
)
from whymem_adapters.snapshot import APPLICATION_ID
from whymem_adapters.snapshot.blocks import Zones, encode_block, encode_record, encode_vector
from whymem_adapters.snapshot.indexes import Owner, Tables, write_indexes
from whymem_adapters.snapshot.layout import (
    AUDITED,
    BLOCK_RECORDS,
    CITED,
    FORMAT,
    INDEXES,
    NAME,
    NATIVE,
    TABLES,
    THREAD,
    key_column,
    scope_column,
)
from whymem_adapters.snapshot.words import WordWriter

BUFFER_BYTES = 32 * 2**20
"""How much may wait for its block to fill. With many scopes, blocks are written short instead."""
_BLOCK_BYTES = 2**18
_OVERHEAD_BYTES = 600
_KEY_BYTES = 150
_KEYS_TO_A_STATEMENT = 400


class Written(NamedTuple):
    records: int
    gaps: int
    first_gaps: list[Gap]


class _Block:
    """Records that wait to be written, held column by column."""

    def __init__(self, scope: Scope | None, kind: str, packed: bool) -> None:
        self.scope, self.kind, self.packed = scope, kind, packed
        self.size = 0
        self.items: list[bytes] = []
        self.texts: list[str] = []
        self.zones: dict[int, Zones] = {}
        self.vectors: dict[int, bytes] = {}
        self.keys: set[tuple[str, int]] = set()

    def add(self, record: Record, data: bytes, zones: Zones) -> int:
        """Add a record, and return roughly the bytes that it takes."""
        offset, keys, size = len(self.items), self.keys, 2 * len(data) + _OVERHEAD_BYTES
        self.items.append(data)
        if zones:
            self.zones[offset] = zones
        keys.add((NAME + record.id, offset))
        if record.native_id is not None:
            keys.add((NATIVE + record.native_id, offset))
        if isinstance(record, Message):
            self.texts.append(record.text)
            if record.thread is not None:
                keys.add((THREAD + record.thread, 0))
        else:
            self.texts.append(searchable_text(record))
            for pointer in pointers(record):
                keys.add((CITED + pointer, offset))
                size += _KEY_BYTES
            if isinstance(record, Memory) and record.embedding is not None:
                self.vectors[offset] = encode_vector(record.embedding)
                size += len(self.vectors[offset])
            elif isinstance(record, Audit) and record.memory is not None:
                keys.add((AUDITED + record.memory, offset))
        self.size += size
        return size


def write_snapshot(
    path: Path,
    items: Iterable[Record | Gap],
    *,
    search: SearchProfile | None = None,
    recall_advice: str | None = None,
    suggests_saved_recall: bool = True,
    index: tuple[Owner, Tables] | None = None,
) -> Written:
    """Write the items to a new file. A failed write is an OSError.

    `index` says which scopes are one owner's, and makes the tables for an owner's records, given by kind.
    """
    try:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            writer = _Writer(connection)
            with Progress("copying", scan=False) as progress:
                for count, item in enumerate(items):
                    writer.add(item)
                    if not count % 512:
                        progress.update(count)
            meta = {
                "written": format_time(datetime.now(UTC)),
                "search": search,
                "recall_advice": recall_advice,
                "suggests_saved_recall": suggests_saved_recall,
            }
            return writer.finish(meta, index)
    except sqlite3.Error as error:
        raise OSError(f"{error} (check the free space there and in the temporary folder)") from None


class _Writer:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._words = WordWriter(connection)
        self._keys: list[object] = []
        self._blocks: dict[object, _Block] = {}
        self._waiting = self._written = self._claims = 0
        # The caller renames the file only once it is whole, so it needs no journal.
        settings = ("page_size = 16384", "journal_mode = OFF", "synchronous = OFF", "cache_size = -16000")
        marks = (f"application_id = {int.from_bytes(APPLICATION_ID)}", f"user_version = {FORMAT}")
        for setting in (*settings, *marks):
            connection.execute(f"PRAGMA {setting}")
        for statement in ("BEGIN", *TABLES, "CREATE TEMP TABLE unsorted (key, number)"):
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
        self._waiting += block.add(item, data, zones)
        if len(block.items) == BLOCK_RECORDS or block.size > _BLOCK_BYTES:
            self._write(self._blocks.pop(key))
        elif self._waiting > BUFFER_BYTES:
            self._write_all()

    def finish(self, meta: Mapping[str, object], index: tuple[Owner, Tables] | None) -> Written:
        self._write_all()
        self._words.flush()
        self._write_keys(1)
        connection = self._connection
        rows = [(key, json.dumps(msgspec.to_builtins(value))) for key, value in meta.items()]
        connection.executemany("INSERT INTO meta VALUES (?, ?)", rows)
        with Progress("indexing", scan=False) as progress:
            # Python sees Ctrl-C only when it runs, and the sort is one long statement.
            connection.set_progress_handler(lambda: progress.update(0), 100_000)
            try:
                connection.execute("INSERT OR IGNORE INTO lookup SELECT * FROM unsorted ORDER BY key, number")
                for statement in INDEXES:
                    connection.execute(statement)
                if index:
                    write_indexes(connection, self._written - self._claims, *index)
                connection.execute("COMMIT")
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
        count, first, connection = len(block.items), self._written, self._connection
        self._written += count
        self._waiting -= block.size
        data = encode_block(block.packed, block.scope, block.items, block.zones)
        connection.execute(
            "INSERT INTO block VALUES (?, ?, ?, ?, ?, ?, ?)",
            (first, count, scope_column(block.scope), block.kind, block.packed, zlib.crc32(data), data),
        )
        if block.kind == Coverage.kind:
            self._claims += count
            return
        if block.vectors:
            vectors = [(first + offset, vector) for offset, vector in block.vectors.items()]
            connection.executemany("INSERT INTO vector VALUES (?, ?)", vectors)
        for key, offset in block.keys:
            self._keys += (key_column(key), first + offset)
        self._write_keys(_KEYS_TO_A_STATEMENT)
        self._words.add(block.kind, first, block.texts)

    def _write_keys(self, rows: int) -> None:
        """Insert the waiting keys, this many to a statement, which costs a fraction of one at a time."""
        while len(self._keys) >= 2 * rows:
            self._connection.execute(
                "INSERT INTO unsorted VALUES " + ",".join(["(?,?)"] * rows), self._keys[-2 * rows :]
            )
            del self._keys[-2 * rows :]
