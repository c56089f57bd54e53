"""The faults that nobody has reported yet. Enter opens the trace of one."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Static

from whymem._audit.model import AuditFinding, AuditResult, Check
from whymem._model.records import Scope
from whymem._model.scopes import format_scope
from whymem._model.times import human_time
from whymem._queries import Checkpoint, Queries
from whymem._views.tui.drawings.audit import draw_detail, draw_outcome, draw_row
from whymem._views.tui.drawings.lines import MUTED, sections
from whymem._views.tui.keys import key
from whymem._views.tui.screens.base import BaseScreen, OpenTrace
from whymem._views.tui.screens.page import Page
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.widgets.pager import Pager
from whymem._views.tui.widgets.rows import Rows

_PROGRESS_SECONDS = 0.25
_ABOUT = (
    "An audit traces every memory in the scope by the same rules as one trace. The findings come first, worst first, "
    "and then each check with the number of records that it examined. A check with no evidence is unknown, not passed."
)


class AuditScreen(BaseScreen):
    AUTO_FOCUS = "#audited"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("enter", "open", "Trace", "Open the trace of this finding"),
        key("f", "blind_spots", "Blind spots", "Read what the audit could not see"),
        key("Y", "copy_command", "Copy command", "Copy the trace command for this finding"),
    ]

    def __init__(self, queries: Queries, scope: Scope | None) -> None:
        super().__init__(queries)
        self.scope = scope
        self.result: AuditResult | None = None
        self.outcome = Static(id="verdict", classes="blue")
        self.rows: Rows[AuditFinding | Check] = Rows(self._draw_row, id="audited", title="audit", about=_ABOUT)
        self.detail = Pager(id="detail", about=_ABOUT)
        self._progress = ""

    def panes(self) -> ComposeResult:
        yield self.outcome
        with Container(id="body"):
            yield self.rows
            yield self.detail

    def header(self) -> tuple[str, Text]:
        return format_scope(self.scope or {}), Text(
            f"as of {human_time(self.result.moment)}" if self.result else "", MUTED
        )

    def on_mount(self) -> None:
        self.rows.show((), empty="The findings will be listed here. Escape stops the audit.")
        self.set_interval(_PROGRESS_SECONDS, self._show_progress)
        self.action_reload()

    def on_rows_moved(self) -> None:
        if item := self.rows.current:
            self.detail.text.update(Fitted(partial(draw_detail, item)))
            self.detail.scroll_home(animate=False)

    def action_open(self) -> None:
        if isinstance(item := self.rows.current, AuditFinding):
            self.open_screen(OpenTrace(item.request))

    def action_copy_command(self) -> None:
        if isinstance(item := self.rows.current, AuditFinding):
            self.copy("the command", self.queries.command(item.request))

    def action_blind_spots(self) -> None:
        if self.result:
            spots = {"blind spots": self.result.blind_spots or ["The audit names none."]}
            self.app.push_screen(Page("Audit", Fitted(lambda width: sections(spots, width)[1:])))

    def action_reload(self) -> None:
        def work(checkpoint: Checkpoint) -> AuditResult:
            def progress(stage: str, done: int, total: int | None) -> None:
                checkpoint()
                self._progress = f"{stage}: {done:,}" + (f" of {total:,}" if total else "")

            return self.queries.audit(checkpoint, self.scope, progress)

        def done(result: AuditResult) -> None:
            self.result = result
            self.outcome.set_classes({"fail": "red", "pass": "green"}.get(result.status, "yellow"))
            self.outcome.update(Fitted(partial(draw_outcome, result)))
            self.rows.show([*result.findings, *result.checks], self.rows.cursor)

        self._progress = "auditing"
        self.load(self._progress, work, done)

    def _show_progress(self) -> None:
        if self.busy and any(worker.node is self and not worker.is_finished for worker in self.workers):
            self.busy = self._progress
            self.redraw_top()

    def _draw_row(self, item: AuditFinding | Check, width: int) -> list[Text]:
        return [draw_row(self.result, item, width)] if self.result else []
