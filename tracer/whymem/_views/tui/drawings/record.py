"""Any record, in the view that suits its kind, led by the evidence of a finding that it is part of."""

from collections.abc import Callable
from datetime import datetime

from rich.text import Text

from whymem._model.codec import record_to_dict
from whymem._model.records import Answer, Audit, Job, Memory, Message, Recall, Record, text_of
from whymem._model.scopes import format_scope
from whymem._model.times import human_time
from whymem._model.trace import PASTED
from whymem._views.describe import as_text, facts, whereabouts
from whymem._views.terminal.console import BASIS_STYLES
from whymem._views.tui.drawings.lines import MUTED, fitted, heading, line, packed, passage, wrapped
from whymem._views.tui.drawings.memory import audit_row, draw_memory
from whymem._views.tui.drawings.ranking import draw_ranking
from whymem._views.tui.drawings.sides import draw_sides, sides_of
from whymem._views.tui.drawings.subject import Drawing, Subject
from whymem._views.tui.drawings.thread import draw_thread
from whymem._views.tui.drawings.timeline import draw_timeline

_DRAWN_ELSEWHERE = ("kind", "text", "hits", "before", "after", "query", "question", "origin", "extra")
_MOST_FIELDS = 60
_LABEL = 15


def draw_record(subject: Subject, width: int, checkpoint: Callable[[], None] = lambda: None) -> Drawing:
    drawing, record = Drawing(), subject.record
    if record is not None:
        shows_text = _draw_finding(drawing, subject, record, width)
        drawing.gap()
        _draw_kind(drawing, subject, record, width, checkpoint, with_text=not shows_text)
    if request := subject.request:
        drawing.add(
            _labelled(
                {"asked": request.question, "trace": request.artifact, "should be": "; ".join(request.expected)}, width
            )
        )
    if hop := subject.hop:
        drawing.gap()
        caption = Text.assemble(
            (hop.basis, BASIS_STYLES[hop.basis]), " ", line(f"from {hop.from_}: {hop.evidence}", limit=600)
        )
        drawing.add([heading("hop", width), *wrapped(caption, width)])
    if record is not None and record.id != PASTED:
        drawing.gap()
        drawing.add([heading("record", width), *_fields(record, width)])
    return drawing


def _draw_finding(drawing: Drawing, subject: Subject, record: Record, width: int) -> bool:
    """Draw what shows the fault in this record, and say whether that gave the record's text."""
    trace = subject.trace
    if trace is None:
        return False
    for finding in (trace.verdict, *trace.findings):
        is_party = record.id == finding.culprit or (isinstance(record, Memory) and record.id in finding.records[:2])
        if is_party and (sides := sides_of(trace, finding)):
            drawing.add(draw_sides(*sides, width))
            return any(text_of(record) == side.text and len(side.text) < width for side in sides)
    if record.id != trace.verdict.culprit:
        return False
    recall = subject.role("recall")
    if (
        trace.verdict.class_ in ("retrieval_miss", "not_memory")
        and isinstance(recall, Recall)
        and recall.id != record.id
    ):
        draw_ranking(drawing, subject, recall, width)
    elif trace.verdict.cause == "raced" and isinstance(record, Memory):
        draw_timeline(drawing, subject, record, width)
    return False


def _draw_kind(
    drawing: Drawing, subject: Subject, record: Record, width: int, checkpoint: Callable[[], None], *, with_text: bool
) -> None:
    if isinstance(record, Message):
        draw_thread(drawing, subject, record, width, checkpoint)
    elif isinstance(record, Memory):
        draw_memory(drawing, subject, record, width, with_text=with_text)
    elif isinstance(record, Recall):
        draw_ranking(drawing, subject, record, width)
    elif isinstance(record, Job):
        draw_timeline(drawing, subject, record, width)
    elif isinstance(record, Audit):
        drawing.add(audit_row(record, width))
    elif isinstance(record, Answer):
        expected = (
            "; ".join(subject.trace.request.expected)
            if subject.trace and subject.trace.artifact.id == record.id
            else None
        )
        drawing.add(_labelled({"asked": record.question, "answered": record.text, "should be": expected}, width))
    else:
        drawing.add(wrapped(passage(text_of(record)), width) + packed(facts(record), width))


def _labelled(texts: dict[str, str | None], width: int) -> list[Text]:
    labelled = ((Text(label.ljust(_LABEL), MUTED), text) for label, text in texts.items() if text)
    return [other for label, text in labelled for other in wrapped(passage(text), width, label)]


def _fields(record: Record, width: int) -> list[Text]:
    stored = record_to_dict(record, embedding=False)
    fields = [(key, getattr(record, key, value)) for key, value in stored.items() if key not in _DRAWN_ELSEWHERE]
    fields.sort(key=lambda field: field[0] not in ("layer", "confidence", "reinforced"))
    if row := whereabouts(record):
        fields.append(("row", row))
    fields += [pair for pair in (record.extra or {}).items() if pair not in fields]
    return [
        text
        for key, value in fields[:_MOST_FIELDS]
        for text in wrapped(
            line(_format_value(key, value), limit=400), width, fitted(line(key, MUTED), _LABEL - 1) + " "
        )
    ]


def _format_value(key: str, value: object) -> str:
    if key == "scope" and isinstance(value, dict):
        return format_scope(value)
    if isinstance(value, tuple):
        return ", ".join(map(str, value[:200])) or "none"
    return human_time(value) if isinstance(value, datetime) else as_text(value)
