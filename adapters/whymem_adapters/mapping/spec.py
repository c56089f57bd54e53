"""What a mapping says: one SELECT for each kind of record."""

import re
from datetime import datetime

from msgspec import Struct

# Claims come before the rows that they speak of, so that a read made during writes finds whatever is claimed.
ENTRY_KINDS = ("coverage", "answer", "recall", "hit", "job", "audit", "memory", "entity", "message")

_NAME = r'(?:"[^"]+"|\w+)'
_TOKEN = re.compile(rf"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|[()]|\bFROM\s+((?:{_NAME}\.)*{_NAME})""", re.I | re.S)


class Entry(Struct, frozen=True, kw_only=True):
    """One SELECT, with columns named as the fields of `kind`. Its SQL is taken as written: it has no parameters."""

    kind: str
    sql: str
    name: str | None = None
    """Stands before its keys in place of the kind, and after a pointer to say that it leads here."""
    complete: bool | None = None
    since: datetime | None = None
    reason: str | None = None

    @property
    def table(self) -> str | None:
        """The first table of the outermost FROM."""
        depth = 0
        found: list[tuple[int, int, str]] = []
        for token in _TOKEN.finditer(self.sql):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if token[1]:
                found.append((depth, len(found), token[1].replace('"', "")))
        return min(found)[2] if found else None
