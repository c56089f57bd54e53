"""What the inspector is asked to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.text import Text

from whymem._browse.changes import MemoryAt
from whymem._model.records import Record
from whymem._model.request import Request
from whymem._model.trace import Hop, Trace


@dataclass(frozen=True)
class Subject:
    record: Record | None
    """None at the end of a broken hop, and for a request that has yet to be traced."""
    trace: Trace | None = None
    hop: Hop | None = None
    at_moment: MemoryAt | None = None
    request: Request | None = None
    around: Sequence[Record] | None = None
    """What `Browser.around` gave, once it has."""

    def find(self, key: str | None) -> Record | None:
        known = self.trace.records.get(key or "") if self.trace else None
        return known or next(
            (record for record in self.around or () if key and key in (record.id, record.native_id)), None
        )

    def role(self, role: str) -> Record | None:
        return self.find(self.trace.roles.get(role)) if self.trace else None

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(self.trace.words_of(self.record.id))) if self.trace and self.record else []


@dataclass
class Drawing:
    lines: list[Text] = field(default_factory=list)
    focus: tuple[int, int] = (0, 0)
    """The first and last line to bring into view."""

    def add(self, lines: Sequence[Text], *, focus: bool = False) -> None:
        if focus:
            self.focus = len(self.lines), len(self.lines) + len(lines) - 1
        self.lines += lines

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append(Text())
