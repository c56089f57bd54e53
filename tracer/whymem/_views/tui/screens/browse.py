"""The store's rules, memories, answers and threads, to browse and to search."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Static

from whymem._browse.lists import Listing, Query, Tab
from whymem._model.records import Record, Scope
from whymem._model.request import Request
from whymem._model.scopes import format_scope, scope_key
from whymem._model.trace import Finding, Trace
from whymem._queries import Checkpoint, Queries
from whymem._views.tui.drawings.lines import MUTED
from whymem._views.tui.drawings.listing import (
    Columns,
    RequestRow,
    columns_of,
    draw_listed,
    draw_tabs,
    nothing_listed,
    thread_of,
)
from whymem._views.tui.drawings.subject import Subject
from whymem._views.tui.keys import key
from whymem._views.tui.screens.base import BaseScreen, OpenAudit, OpenImpact, OpenTrace, Resume
from whymem._views.tui.screens.choices import records_around
from whymem._views.tui.screens.picker import Choice, Picker, filtered
from whymem._views.tui.widgets.field import Field, as_typed
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.widgets.inspector import Inspector
from whymem._views.tui.widgets.rows import Rows
from whymem._views.tui.workers import read

_TYPING_SECONDS = 0.08
_READ_AHEAD = 40
_FIRST_SAMPLE = 2000
_ABOUT = (
    "This is what the store holds. Search by words or by the start of an id, or paste an answer as the user saw it. "
    "Enter walks the one under the cursor back to its source. A list has the newest first: date, thread, owner and "
    "text. Verdicts fill in at the right, read by words alone until you open the row: ✗ a fault, ✓ intact, "
    "? undetermined."
)


class BrowseScreen(BaseScreen):
    AUTO_FOCUS = "#found"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "Trace", "Trace the row under the cursor"),
        key("right,l", "next_tab(1)", "Next list", "Show the next list"),
        key("s", "scope", "Scope", "Choose whose records to list"),
        key("L", "layer", "Layer", "Choose a layer of memories"),
        key("A", "audit", "Audit", "Check the store, or this scope, for faults"),
        key("i", "impact", "Impact", "List what this record went on to touch"),
        key("y", "copy_id", "Copy id", "Copy this record's id"),
        key("left,h", "next_tab(-1)", "Previous list", "Show the previous list", show=False),
        key("greater_than_sign", "forward", "Forward", "Return to the last trace"),
    ]

    def __init__(self, queries: Queries, defaults: Request, starters: Sequence[tuple[str, Request]] = ()) -> None:
        super().__init__(queries)
        self.wanted = Query(scope=defaults.scope)
        self.listed = self.wanted
        """The query that the rows on screen answer."""
        self.listing: Listing | None = None
        self.verdicts: dict[object, Finding | None] = {}
        """By the request that a row is traced with. None where the trace failed."""
        self._judging = False
        self._columns = Columns()
        self._defaults = defaults
        self._starters = [RequestRow("incident", title, request) for title, request in starters]
        self.field = Field(placeholder="Press / to search, or paste an answer", id="search")
        self.tabs = Static(Fitted(self._draw_tabs), id="tabs")
        self.rows: Rows[Record | RequestRow] = Rows(self._draw_row, id="found", about=_ABOUT)
        self.inspector = Inspector(queries)

    def panes(self) -> ComposeResult:
        yield self.field
        yield self.tabs
        with Container(id="body"):
            yield self.rows
            yield self.inspector

    def header(self) -> tuple[str, Text]:
        if self.listing is None:
            return "", Text()
        count = f"{len(self.listing.records):,}{'+' if self.listing.more else ''}"
        return "", Text(f"{count} {'with some of the words' if self.listing.loose else 'listed'}", MUTED)

    def on_mount(self) -> None:
        self.rows.show(self._starters, empty="Reading…")
        self.watch(self.rows, "scroll_y", self._judge_next, init=False)
        self.action_reload()

    def on_screen_suspend(self) -> None:
        # A long search would keep the trace waiting for its turn at the store.
        self.stop_loading()
        self._stop_judging()

    def on_screen_resume(self) -> None:
        if not self.busy and not self.problem and (self.listing is None or self.listed != self.wanted):
            self._list()
        elif not self.busy and self.listing and self.listing.sampled:
            self._list(whole=True)
        self._judge_next()

    def on_resize(self) -> None:
        self.call_after_refresh(self._judge_next)

    def note_verdict(self, trace: Trace) -> None:
        """Show what a row's own trace found, which a named judge or a person may have read."""
        if trace.request == Request(artifact=trace.request.artifact, scope=self.listed.scope):
            self.verdicts[_key(trace.request)] = trace.verdict
            self.rows.redraw()

    def on_input_changed(self, event: Field.Changed) -> None:
        if event.value != self.wanted.text:
            self._change(_TYPING_SECONDS, text=event.value)

    async def on_input_submitted(self) -> None:
        if self.listed.text == self.field.value:
            await self.action_open()
        else:
            self.wanted = replace(self.wanted, text=self.field.value)
            self._list(then_open=True)

    def on_paste(self, event: events.Paste) -> None:
        self.field.value = as_typed(event.text)
        self.field.focus().action_end()

    def on_key(self, event: events.Key) -> None:
        if self.field.has_focus and event.key in ("down", "up"):
            self.rows.action_move(1 if event.key == "down" else -1)

    def on_rows_moved(self) -> None:
        item = self.rows.current
        self.inspector.inspect(
            Subject(None, request=item.request) if isinstance(item, RequestRow) else Subject(item) if item else None
        )
        near_end = self.rows.cursor >= len(self.rows.items) - _READ_AHEAD
        if near_end and self.listing and self.listing.more and self.listed == self.wanted:
            self.wanted = replace(self.wanted, limit=self.wanted.limit * 3)
            self._list(whole=True)
        self._judge_next()

    async def action_open(self) -> None:
        item = self.rows.current
        if isinstance(item, RequestRow):
            self.open_screen(OpenTrace(item.request))
        elif item is not None and thread_of(item, self.listed):
            picker = Picker("Trace which turn?", records_around(self.queries, item))
            await self.dialog(picker, lambda choice: self._trace(choice.value))
        elif item is not None:
            self._trace(item.id)

    async def action_back(self) -> None:
        if not self.rows.has_focus:
            self.set_focus(self.rows)
        else:
            self.field.value = ""

    def action_forward(self) -> None:
        self.post_message(Resume())

    def action_reload(self) -> None:
        self.verdicts.clear()
        self._list()

    def action_next_tab(self, by: int) -> None:
        tabs = list(Tab)
        self.action_tab(tabs[(tabs.index(self.wanted.tab) + by) % len(tabs)].value)

    def action_tab(self, title: str) -> None:
        self._change(tab=Tab(title), layer=None)

    async def action_scope(self) -> None:
        def scopes(checkpoint: Checkpoint) -> list[Choice[Scope | None]]:
            every = [None, *self.queries.scopes(checkpoint)]
            return [Choice(item, format_scope(item or {}), is_current=item == self.wanted.scope) for item in every]

        await self.dialog(Picker("Scope", filtered(scopes)), lambda choice: self._change(scope=choice.value))

    async def action_layer(self) -> None:
        def layers(checkpoint: Checkpoint) -> list[Choice[str | None]]:
            every = [None, *self.queries.layers(checkpoint)]
            return [Choice(item, item or "every layer", is_current=item == self.wanted.layer) for item in every]

        await self.dialog(
            Picker("Layer", filtered(layers)),
            lambda choice: self._change(tab=Tab.MEMORIES, layer=choice.value),
        )

    def action_audit(self) -> None:
        self.open_screen(OpenAudit(self.wanted.scope))

    def action_impact(self) -> None:
        if (item := self.rows.current) is not None:
            self.open_screen(OpenImpact(item.request if isinstance(item, RequestRow) else Request(artifact=item.id)))

    def action_copy_id(self) -> None:
        if isinstance(item := self.rows.current, Record):
            self.copy("the id", item.id)

    def _trace(self, artifact: str) -> None:
        self.open_screen(OpenTrace(self._request(artifact)))

    def _request(self, artifact: str) -> Request:
        return replace(self._defaults, artifact=artifact, scope=self.wanted.scope)

    def _change(self, delay: float = 0, **changes: object) -> None:
        self.wanted = replace(self.wanted, limit=Query().limit, **changes)
        self.tabs.update(Fitted(self._draw_tabs))
        self._list(delay=delay)

    def _list(self, *, delay: float = 0, then_open: bool = False, whole: bool = False) -> None:
        """A large store is first listed from a sample, so that there is something to see while all of it is read."""
        self._stop_judging()
        query = self.wanted

        def done(listing: Listing) -> None:
            same, before = replace(self.listed, limit=query.limit) == query, self.rows.current
            # A cursor that was never moved stays at the top when newer rows arrive.
            same = same and not (self.listing and self.listing.sampled and self.rows.cursor == 0)
            self.listed, self.listing, self._columns = query, listing, columns_of(listing.records, query)
            text = query.text.strip()
            first = self._starters if replace(query, limit=0) == Query(limit=0, scope=self._defaults.scope) else []
            first = [RequestRow("trace this text", text, self._request(text))] if text else first
            items: list[Record | RequestRow] = [*first, *listing.records]
            start = 1 if text and listing.records else 0
            self.rows.show(
                items, items.index(before) if same and before in items else start, empty=nothing_listed(query)
            )
            if listing.unread:
                self.report(f"not everything could be read: {listing.unread[0]}")
            if then_open:
                self.call_next(self.action_open)
            elif listing.sampled and self.is_active:
                self._list(whole=True)

        def work(checkpoint: Checkpoint) -> Listing:
            return self.queries.listing(checkpoint, query, None if whole else _FIRST_SAMPLE)

        self.load("finding the newest" if whole else "reading", work, done, delay=delay)

    def _judge_next(self) -> None:
        """Trace one row in view that has no verdict yet, and then the next. Any other read may come between two."""
        if self._judging or self.busy or self.problem or not self.is_active:
            return
        requests = filter(None, map(self._row_request, (self.rows.current, *self.rows.in_view)))
        if (request := next((found for found in requests if _key(found) not in self.verdicts), None)) is None:
            return

        def done(verdict: Finding | None) -> None:
            self.verdicts.setdefault(_key(request), verdict)
            self._judging = False
            self.rows.redraw()
            self._judge_next()

        self._judging = True
        read(self, "verdicts", lambda checkpoint: self.queries.verdict(checkpoint, request), done, lambda _: done(None))

    def _stop_judging(self) -> None:
        self.workers.cancel_group(self, "verdicts")
        self._judging = False

    def _row_request(self, item: Record | RequestRow | None) -> Request | None:
        """What gives a row its verdict. A thread's is the worst of its answers, and a lone message has none."""
        if not isinstance(item, Record):
            return None
        if thread := thread_of(item, self.listed):
            return Request(artifact=thread, scope=item.scope)
        return Request(artifact=item.id, scope=self.listed.scope) if item.kind in ("answer", "memory") else None

    def _draw_tabs(self, width: int) -> list[Text]:
        return [draw_tabs(self.wanted, width)]

    def _draw_row(self, item: Record | RequestRow, width: int) -> list[Text]:
        request = self._row_request(item)
        verdict = self.verdicts.get(_key(request)) if request else None
        return [draw_listed(item, self.listed, self._columns, verdict, width)]


def _key(request: Request) -> object:
    return request.artifact, scope_key(request.scope)
