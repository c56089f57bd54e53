"""What a mapping says: one SELECT for each kind of record."""

import re
from datetime import datetime

from msgspec import Struct

# The order of reading. A row is read before those that it points to, so a concurrent write leaves no dangling id.
ENTRY_KINDS = ("coverage", "answer", "recall", "hit", "job", "audit", "memory", "entity", "message")

_NAME = r'(?:"[^"]+"|`[^`]+`|\w+)'
_TOKEN = re.compile(rf"""--[^\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|[()]|\bFROM\s+((?:{_NAME}\.)*{_NAME})""", re.I | re.S)


class Entry(Struct, frozen=True, kw_only=True):
    """One SELECT, with columns named as the fields of `kind`. Its SQL is taken as written: it has no parameters."""

    kind: str
    sql: str
    name: str | None = None
    """The prefix of its ids, in place of the kind. A pointer column names it as in `sources.NAME`."""
    complete: bool | None = None
    since: datetime | None = None
    reason: str | None = None
    needs_store: bool | None = None

    @property
    def table(self) -> str | None:
        """The first table of the outermost FROM."""
        depth = 0
        found: list[tuple[int, int, str]] = []
        for token in _TOKEN.finditer(self.sql):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if token[1]:
                found.append((depth, len(found), re.sub('["`]', "", token[1])))
        return min(found)[2] if found else None
