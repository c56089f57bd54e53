"""The tables of a snapshot. Users keep these files, so a change needs a new FORMAT and a reader for the old one.

Records are numbered from 0 and stored in blocks of one scope and kind, so that a scope is read in a few large
pieces. Every index leads to record numbers.

The owners that have an index are numbered from the largest. Format 1 lacks the tables `owner` and `owner_table`, and
lists native ids under NAME.
"""

import json
import sqlite3

import msgspec

from whymem.adapter import RecordError, Scope

FORMAT = 2
BLOCK_RECORDS = 128
TEXT_KINDS = ("message", "memory", "audit", "job", "recall", "answer", "entity")

# The first character of a key in `lookup` says how it leads to a record.
NAME, NATIVE, AUDITED, CITED = "n", "i", "a", "c"
THREAD = "t"
"""A thread leads to the first record of each block that holds part of it."""

TABLES = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE gap (data BLOB NOT NULL UNIQUE)",
    "CREATE TABLE block (first INTEGER PRIMARY KEY, count INTEGER NOT NULL, scope TEXT NOT NULL, kind TEXT NOT NULL,"
    " packed INTEGER NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE vector (number INTEGER PRIMARY KEY, data BLOB NOT NULL)",
    "CREATE TABLE lookup (key BLOB, number INTEGER, PRIMARY KEY (key, number)) WITHOUT ROWID",
    "CREATE TABLE word (kind TEXT NOT NULL, token BLOB NOT NULL, segment INTEGER NOT NULL, places BLOB NOT NULL)",
    "CREATE TABLE owner (scope TEXT PRIMARY KEY, owner INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE owner_table (owner INTEGER NOT NULL, name TEXT NOT NULL, checksum INTEGER NOT NULL,"
    " data BLOB NOT NULL, UNIQUE (owner, name))",
)
INDEXES = (
    "CREATE INDEX block_by_scope ON block (scope, kind)",
    "CREATE INDEX block_by_kind ON block (kind)",
    "CREATE INDEX word_by_token ON word (kind, token)",
)

DAMAGE = (sqlite3.Error, msgspec.MsgspecError, RecordError, ValueError, TypeError, LookupError, AttributeError)
"""Whatever a damaged page can turn a value into, decoding it ends in one of these."""


def scope_column(scope: Scope | None) -> str:
    return json.dumps(scope, sort_keys=True)


def key_column(key: str) -> bytearray:
    # sqlite3 binds a bytearray directly, but looks up an adapter for every `bytes`.
    return bytearray(key, "utf-8", "surrogatepass")
