"""The traces that the user has been through, with back and forward as in a browser."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Literal

from msgspec.structs import replace

from whymem._browse.changes import TraceWithHistory
from whymem._model.request import Request
from whymem._model.trace import PASTED


@dataclass
class Entry:
    """One trace in the back and forward history."""

    traced: TraceWithHistory
    home: "Entry | None" = None
    """For a trace at another moment: the one from which the user began to step in time."""
    cursor: str | None = None
    old: bool = False
    """True once the store has failed, so that the trace may be out of date."""

    @property
    def request(self) -> Request:
        return self.traced.trace.request

    @property
    def moment(self) -> datetime:
        """The moment asked for. The trace's own may differ, since one near the recall's is taken to mean it."""
        return self.request.at if isinstance(self.request.at, datetime) else self.traced.trace.moment

    def request_at(self, at: datetime | Literal["now"]) -> Request:
        """The same artifact at another moment. It goes by id, since its text may then fit another record."""
        key = self.traced.trace.artifact.id
        return replace(self.request, artifact=self.request.artifact if key == PASTED else key, at=at)

    def step(self, by: int, pending: Request | None = None) -> Request | None:
        """The next moment in either direction. A step that is under way counts as taken."""
        moments = {at: request for at, _, request in self.moments()}
        if (first := min(moments)).year > 1 and self.traced.changes and first == self.traced.changes[0].after:
            day_before = self.traced.changes[0].at - timedelta(days=1)
            moments[day_before] = self.request_at(day_before)
        here = next((at for at, request in moments.items() if request == pending), self.moment)
        onward = sorted(at for at in moments if (at > here if by > 0 else at < here))
        return moments[onward[0 if by > 0 else -1]] if onward else None

    def moments(self) -> list[tuple[datetime, str, Request]]:
        """Where a step in time can land, oldest first: each change, the moment first judged, and now."""
        home, now = self.home or self, datetime.now(UTC)
        moments = {now: ("now", self.request_at("now"))}
        if self.request.at == "now":
            moments = {self.moment: moments[now]}
        for at, changes in groupby(self.traced.changes, key=lambda change: change.after):
            moments[at] = ", ".join(f"{other.record} {other.what}" for other in changes), self.request_at(at)
        if home.is_present:
            moments = {at: pair for at, pair in moments.items() if pair[1].at != "now"}
        moments[self.moment if self.request == home.request else home.moment] = (
            "now" if home.is_present else "the moment first judged",
            home.request,
        )
        return [(at, *moments[at]) for at in sorted(moments)]

    @property
    def is_present(self) -> bool:
        return self.request.at == "now" or (self.request.at is None and not self.traced.trace.moment_is_logged)


class Navigation:
    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._index = -1

    @property
    def current(self) -> Entry | None:
        return self._entries[self._index] if self._entries else None

    def go(self, entry: Entry, *, in_place: bool = False) -> None:
        if in_place and self._entries:
            self._entries[self._index] = entry
        else:
            self._index += 1
            self._entries[self._index :] = [entry]

    def step(self, by: int) -> bool:
        """Go back or forward, and say whether there was anywhere to go."""
        if possible := 0 <= self._index + by < len(self._entries):
            self._index += by
        return possible

    def mark_old(self) -> None:
        for entry in self._entries:
            entry.old = True
