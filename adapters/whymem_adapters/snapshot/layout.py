"""The tables of a snapshot. Users keep these files, so a change needs a new FORMAT and a reader for the old one.

Records are numbered from 0 and stored in blocks of one scope and kind, so that a scope is read in a few large
pieces. Every index leads to record numbers.
"""

import json
import re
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
    *(
        f"CREATE VIRTUAL TABLE words_{kind} USING fts5(text, content='', detail=none, columnsize=0, tokenize=ascii)"
        for kind in TEXT_KINDS
    ),
)
INDEXES = ("CREATE INDEX block_by_scope ON block (scope, kind)", "CREATE INDEX block_by_kind ON block (kind)")

# Below U+0E00 a token is a run of letters and digits. From there on scripts may lack spaces, so each letter is one.
_TOKEN = r"[^\W_\u0e00-\U0010ffff]+|[^\W_]"
_FIRST_UNSPACED = "\u0e00"


def scope_column(scope: Scope | None) -> str:
    return json.dumps(scope, sort_keys=True)


def key_column(key: str) -> bytes:
    return key.encode("utf-8", "surrogatepass")


def indexed_text(text: str) -> str:
    """A text in the form that SQLite's ASCII tokenizer splits as `Selection.words` requires."""
    return text if text.isascii() else " ".join(re.findall(_TOKEN, text.lower()))


def word_query(word: str) -> str | None:
    """A full-text query that finds at least the texts that hold the word, or None if there is no such query."""
    tokens: list[str] = re.findall(_TOKEN, word)
    terms = [f'"{token}"' if token >= _FIRST_UNSPACED else f'"{token}"*' for token in dict.fromkeys(tokens)]
    return " AND ".join(terms[:16]) or None
