"""From a selection to record numbers, through a snapshot's indexes."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from whymem.adapter import Scope, Selection
from whymem_adapters.snapshot.layout import AUDITED, CITED, NAME, NATIVE, TEXT_KINDS, THREAD, key_column, scope_column
from whymem_adapters.snapshot.words import records_with_words, tokens

_BATCH = 500


def whole_blocks(connection: sqlite3.Connection, selection: Selection) -> list[int]:
    """The blocks of which every record is wanted, each by its first number."""
    kinds = [kind for kind in TEXT_KINDS if selection.wants(kind)]
    sql = f"SELECT first FROM block WHERE kind IN ({', '.join(map(repr, kinds))})"
    if not selection.narrows or not _words_are_indexed(selection):
        return sorted(first for (first,) in connection.execute(sql))
    scopes = sorted({scope_column(scope) for scope in selection.scopes})
    sql = sql.replace("first FROM block", "first, scope FROM block INDEXED BY block_by_scope") + " AND scope"
    # A read gives an index's records first, as a trace through the index does, so that ties fall the same way.
    owners = indexed_owners(connection, selection.scopes)
    found = {first: owners.get(scope, math.inf) for first, scope in _among(connection, sql, scopes)}
    if selection.wants("message"):
        found = dict.fromkeys(_look_up(connection, THREAD, selection.threads), math.inf) | found
    return sorted(sorted(found), key=found.__getitem__)


def indexed_owners(connection: sqlite3.Connection, scopes: Sequence[Scope | None]) -> dict[str, int]:
    """For each of these scopes that is in an index, the number of its owner."""
    if not scopes or connection.execute("PRAGMA user_version").fetchone() == (1,):
        return {}
    return dict(_among(connection, "SELECT scope, owner FROM owner WHERE scope", list(map(scope_column, scopes))))


def single_records(connection: sqlite3.Connection, selection: Selection) -> list[int]:
    """The numbers that the criteria other than scopes and threads lead to, in order."""
    found: set[int] = set()
    for way in (NAME, NATIVE, AUDITED, CITED):
        found.update(_look_up(connection, way, selection.citing if way == CITED else selection.ids))
    for way in (NAME, NATIVE) if selection.prefix else ():
        start = key_column(f"{way}{selection.prefix}")
        sql = "SELECT number FROM lookup WHERE key >= ? AND key < ?"
        # No UTF-8 byte is 0xff, so this is past every key with the prefix.
        found.update(number for (number,) in connection.execute(sql, (start, start + b"\xff")))
    if selection.words and _words_are_indexed(selection):
        for kind in filter(selection.wants, TEXT_KINDS):
            found.update(records_with_words(connection, kind, selection.words, selection.least))
    return sorted(found)


def _words_are_indexed(selection: Selection) -> bool:
    return not selection.words or (selection.least > 0 and all(map(tokens, selection.words)))


def _look_up(connection: sqlite3.Connection, way: str, keys: frozenset[str]) -> Iterator[int]:
    rows = _among(connection, "SELECT number FROM lookup WHERE key", [key_column(way + key) for key in sorted(keys)])
    return (number for (number,) in rows)


def _among(connection: sqlite3.Connection, sql: str, values: Sequence[object]) -> Iterator[Any]:
    for start in range(0, len(values), _BATCH):
        batch = values[start : start + _BATCH]
        yield from connection.execute(f"{sql} IN ({', '.join('?' * len(batch))})", batch)
