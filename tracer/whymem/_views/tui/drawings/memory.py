"""A memory, and its audit rows as a history."""

from rich.text import Text

from whymem._model.records import Audit, Memory, time_key
from whymem._model.times import surely_before
from whymem._views.describe import facts
from whymem._views.tui.drawings.lines import (
    MUTED,
    differing,
    heading,
    line,
    packed,
    passage,
    spread,
    stamp,
    wrapped,
)
from whymem._views.tui.drawings.subject import Drawing, Subject

_MOST_ROWS = 200


def draw_memory(drawing: Drawing, subject: Subject, memory: Memory, width: int, *, with_text: bool) -> None:
    if with_text:
        drawing.add(wrapped(passage(memory.text, subject.words), width))
        drawing.add(packed(facts(memory), width))
    at_moment = subject.at_moment
    if at_moment and at_moment.not_live:
        drawing.add([Text(f"{at_moment.not_live} at the moment judged", "yellow")])
    # The store's own rows come in order. Until they do, the trace's stand in.
    known = subject.around
    if known is None:
        known = sorted(subject.trace.records.values(), key=time_key) if subject.trace else ()
    rows = [row for row in known if isinstance(row, Audit) and row.memory in (memory.id, memory.native_id)]
    if not rows:
        return
    drawing.gap()
    drawing.add([heading("history", width)])
    if len(rows) > _MOST_ROWS:
        drawing.add([Text(f"{len(rows) - _MOST_ROWS:,} earlier rows are not shown", MUTED)])
    text = None
    for row in rows[-_MOST_ROWS:]:
        later = subject.trace is not None and surely_before(subject.trace.moment, row.at)
        drawing.add(audit_row(row, width, earlier=text, later=later))
        text = row.after


def audit_row(row: Audit, width: int, *, earlier: str | None = None, later: bool = False) -> list[Text]:
    """One change, as a word diff. `earlier` stands in where the row does not say what it replaced."""
    what = Text.assemble(line(row.action or "change", "bold"), " ", line(f"by {row.actor}" if row.actor else "", MUTED))
    if later:
        what.append("  after the moment judged", "yellow")
    lines = [spread(what, stamp(row), width)]
    before = row.before if row.before is not None or row.action == "add" else earlier
    old, new = passage(before or ""), passage(row.after or "")
    if before and row.after:
        old, new = differing(before, row.after, ("bold underline red", "bold underline green"))
    if before and before != row.after:
        lines += wrapped(old, width, Text("− ", "red"))
    if row.after:
        lines += wrapped(new, width, Text("  " if before == row.after else "+ ", "green"))
    return lines
