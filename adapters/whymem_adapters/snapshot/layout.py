"""The tables of a snapshot. Users keep these files, so a change needs a new FORMAT and a reader for the old one.

Records are numbered from 0 and stored in blocks of one scope and kind, so that a scope is read in a few large
pieces. Every index leads to record numbers.
"""

import json
from enum import IntEnum

from whymem._records import Scope

FORMAT = 1
BLOCK_RECORDS = 128
TEXT_KINDS = ("message", "memory", "audit", "job", "recall", "answer", "entity")


class Way(IntEnum):
    """How a key in `lookup` leads to a record."""

    NAME = 0
    AUDITED = 1
    CITED = 2
    THREAD = 3


TABLES = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE gap (data BLOB NOT NULL UNIQUE)",
    "CREATE TABLE block (first INTEGER PRIMARY KEY, count INTEGER NOT NULL, scope TEXT NOT NULL, kind TEXT NOT NULL,"
    " packed INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE vector (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE lookup (way INTEGER, key BLOB, number INTEGER, PRIMARY KEY (way, key, number)) WITHOUT ROWID",
    "CREATE TABLE word (kind TEXT NOT NULL, token BLOB NOT NULL, segment INTEGER NOT NULL, places BLOB NOT NULL)",
)
INDEXES = (
    "CREATE INDEX block_by_scope ON block (scope, kind)",
    "CREATE INDEX block_by_kind ON block (kind)",
    "CREATE INDEX word_by_token ON word (kind, token)",
)


def scope_column(scope: Scope | None) -> str:
    return json.dumps(scope, sort_keys=True)


def key_column(key: str) -> bytearray:
    # sqlite3 binds a bytearray directly, but looks up an adapter for every `bytes`.
    return bytearray(key, "utf-8", "surrogatepass")
