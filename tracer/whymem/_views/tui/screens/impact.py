"""Everything that one record went on to touch."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Static

from whymem._impact import Impact, Reached
from whymem._impact.wording import reading_of, scope_summary, since_note, summary, thread_summary
from whymem._model.request import Request
from whymem._model.trace import Hop
from whymem._queries import Queries
from whymem._views.describe import gist
from whymem._views.terminal.console import BASIS_STYLES
from whymem._views.tui.drawings.lines import BAD, fitted, line, name, sections, spread, wrapped
from whymem._views.tui.drawings.subject import Subject
from whymem._views.tui.keys import key
from whymem._views.tui.screens.base import BaseScreen, OpenTrace
from whymem._views.tui.screens.page import Page
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.widgets.inspector import Inspector
from whymem._views.tui.widgets.rows import Rows

_MOST_SCOPES = 500
_ABOUT = (
    "The memories and rules that were built on one record, the recalls that returned them, and the answers that they "
    "reached. A row that says inferred rests on matching text, at its own hop or an earlier one."
)


class ImpactScreen(BaseScreen):
    AUTO_FOCUS = "#reached"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "Trace", "Trace the record under the cursor"),
        key("f", "scopes", "Scopes", "Read the threads to correct, whom it reached, and the blind spots"),
        key("y", "copy_id", "Copy id", "Copy this record's id"),
    ]

    def __init__(self, queries: Queries, request: Request) -> None:
        super().__init__(queries)
        self.request = request
        self.impact: Impact | None = None
        self.summary = Static(id="verdict", classes="blue")
        self.rows: Rows[Reached] = Rows(_draw_reached, id="reached", title="downstream", about=_ABOUT)
        self.inspector = Inspector(queries)

    def panes(self) -> ComposeResult:
        yield self.summary
        with Container(id="body"):
            yield self.rows
            yield self.inspector

    def header(self) -> tuple[str, Text]:
        return "impact", Text()

    def on_mount(self) -> None:
        self.action_reload()

    def on_rows_moved(self) -> None:
        if reached := self.rows.current:
            hop = Hop(from_=reached.via, to=reached.record.id, basis=reached.basis, evidence=reached.evidence)
            self.inspector.inspect(Subject(reached.record, hop=hop))
        elif self.impact:
            self.inspector.inspect(Subject(self.impact.start))

    def action_open(self) -> None:
        if reached := self.rows.current:
            self.open_screen(OpenTrace(Request(artifact=reached.record.id)))

    def action_copy_id(self) -> None:
        if reached := self.rows.current:
            self.copy("the id", reached.record.id)

    def action_scopes(self) -> None:
        if impact := self.impact:
            self.app.push_screen(Page("Impact", Fitted(lambda width: _draw_scopes(impact, width))))

    def action_reload(self) -> None:
        def done(impact: Impact) -> None:
            self.impact = impact
            self.summary.update(Fitted(lambda width: _draw_summary(impact, width)))
            self.rows.show(impact.reached, self.rows.cursor, empty="Nothing downstream is on record.")

        self.load("walking forward", lambda checkpoint: self.queries.impact(checkpoint, self.request), done)


def _draw_summary(impact: Impact, width: int) -> list[Text]:
    head = Text.assemble(("impact of ", "bold"), name(impact.start), "  ", line(gist(impact.start)))
    spots = [line(spot, limit=1000) for spot in impact.blind_spots[:1]]
    return [
        fitted(head, width),
        *wrapped(line(summary(impact), limit=1000), width, most=3),
        *(text for spot in spots for text in wrapped(spot, width, Text("blind spot ", "bold yellow"), most=2)),
    ]


def _draw_reached(reached: Reached, width: int) -> list[Text]:
    basis = "recorded" if reached.certain else "inferred"
    left = Text.assemble(fitted(name(reached.record), 22), " ", line(gist(reached.record)))
    reading = Text(reading_of(reached), BAD if reached.is_harmed else "")
    return [spread(left, Text("  ").join(filter(None, (reading, Text(basis, BASIS_STYLES[basis])))), width)]


def _draw_scopes(impact: Impact, width: int) -> list[Text]:
    scopes = [scope_summary(reach) for reach in impact.scopes[:_MOST_SCOPES]]
    if len(impact.scopes) > _MOST_SCOPES:
        scopes.append(f"and {len(impact.scopes) - _MOST_SCOPES:,} more")
    lines = wrapped(line(summary(impact), limit=1000), width)
    threads = impact.threads[:_MOST_SCOPES]
    texts = {
        "to correct" if impact.cause else "stated in": [thread_summary(thread) for thread in threads if thread.sure],
        "to check": [thread_summary(thread) for thread in threads if not thread.sure],
        "reached": scopes,
        "blind spots": list(impact.blind_spots),
        "notes": list(filter(None, (since_note(impact), *impact.notes))),
    }
    return lines + sections(texts, width)
