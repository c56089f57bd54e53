"""The pane that shows one record in full."""

from dataclasses import dataclass, replace
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType
from textual.events import Resize
from textual.message import Message
from textual.widgets import RichLog

from whymem._model.errors import WhymemError
from whymem._queries import Checkpoint, Queries
from whymem._views.describe import title
from whymem._views.tui.drawings.lines import line
from whymem._views.tui.drawings.record import draw_record
from whymem._views.tui.drawings.subject import Drawing, Subject
from whymem._views.tui.keys import movement_keys
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.workers import read

_SETTLE_SECONDS = 0.08
_KINDS_WITH_CONTEXT = ("message", "memory", "recall", "job")
_ABOUT = (
    "The inspector shows the record under the cursor: a message in its thread, a memory with its history, a recall's "
    "ranking, or a job's time line. For the culprit, the evidence comes first. Underlined words are those that "
    "support a hop, or that differ between two sides."
)


class Inspector(RichLog, inherit_bindings=False):
    """It draws what is at hand at once, and again when the rest has been read."""

    BINDINGS: ClassVar[list[BindingType]] = movement_keys("scroll_down", "scroll_up")
    about = _ABOUT

    @dataclass
    class Failed(Message):
        error: WhymemError

    def __init__(self, queries: Queries) -> None:
        super().__init__(id="inspector", auto_scroll=False)
        self.subject: Subject | None = None
        self.drawing = Drawing()
        self._drawn_for = self.size
        self._queries = queries

    def inspect(self, subject: Subject | None) -> None:
        self.subject = subject
        self.redraw()

    def on_resize(self, event: Resize) -> None:
        # New content sends this event too.
        if self.size != self._drawn_for:
            self.redraw()

    def redraw(self) -> None:
        self._drawn_for = self.size
        self.workers.cancel_group(self, "around")
        # Two columns are left for the scrollbar, so that it does not rewrap the text when it appears.
        subject, width = self.subject, self.size.width - 2
        if width <= 0:
            return
        self.border_title = Text.assemble(" ", _title(subject), " ") if subject else ""
        self._show(draw_record(subject, width) if subject else Drawing())
        if subject is None or (record := subject.record) is None or record.kind not in _KINDS_WITH_CONTEXT:
            return

        def work(checkpoint: Checkpoint) -> Drawing:
            around = self._queries.around(checkpoint, record)
            return draw_record(replace(subject, around=around), width, checkpoint)

        def done(drawing: Drawing) -> None:
            if self.subject is subject and drawing != self.drawing:
                self._show(drawing)

        read(self, "around", work, done, self._failed, delay=_SETTLE_SECONDS)

    def _show(self, drawing: Drawing) -> None:
        self.drawing = drawing
        self.clear().write(Fitted(lambda width: drawing.lines), width=self.size.width - 2)
        first, last = drawing.focus
        spare = self.size.height - (last - first + 1)
        self.scroll_to(
            y=0 if last < self.size.height else first - max(0, spare) * 2 // 3,
            animate=False,
            immediate=True,
            force=True,
        )

    def _failed(self, error: WhymemError) -> None:
        self.post_message(self.Failed(error))


def _title(subject: Subject) -> Text:
    if (record := subject.record) is None:
        return Text("request" if subject.request else "missing record")
    thread = getattr(record, "thread", None) if record.kind == "message" else None
    return line(title(record) + (f" · thread {thread}" if thread else ""), limit=100)
