"""What happened when, and how long the fault was live."""

from collections.abc import Iterator
from datetime import datetime

from msgspec import Struct

from whymem._export.postmortem import FaultPeriod
from whymem._model.causes import CAUSES
from whymem._model.records import Answer, Audit, Job, Memory, Message, Recall, Record
from whymem._model.times import human_span, human_time, surely_before
from whymem._model.trace import PASTED, Trace
from whymem._views.describe import title

_STEPS = ("said", "submitted", "stored", "changed", "settled", "retired", "expired", "recalled", "answered")
_PAST = {"add": "added", "update": "updated", "delete": "deleted", "supersede": "superseded", "merge": "merged"}


class Event(Struct, frozen=True):
    at: datetime
    step: str
    record: Record
    what: str
    """What follows the record's name."""
    quote: str = ""


def events(records: list[Record]) -> list[Event]:
    found = [event for record in records if record.id != PASTED for event in _events(record)]
    return sorted(found, key=lambda event: (event.at, _STEPS.index(event.step), event.record.seq or 0))


def _events(record: Record) -> Iterator[Event]:
    steps: list[tuple[datetime | None, str, str, str | None]] = []
    if isinstance(record, Message):
        who = record.author or (record.role and f"the {record.role}")
        steps = [(record.at, "said", f"from {who}" if who else "", record.text)]
    elif isinstance(record, Job):
        state = {"pending": "which is still pending", "failed": "which failed"}.get(record.status or "", "")
        steps = [(record.at, "submitted", state, record.error)]
        if not state:
            steps.append((record.settled_at, "settled", "", ""))
    elif isinstance(record, Memory):
        successor = f"in favour of {record.superseded_by}" if record.superseded_by else ""
        steps = [(record.at, "stored", "", record.text), (record.retired_at, "retired", successor, "")]
        steps += [(record.expires_at, "expired", "", "")]
    elif isinstance(record, Audit):
        action = f"which logs {record.memory or 'a memory'} as {_PAST.get(record.action or '', 'changed')}"
        text = record.after if record.action != "add" else ""
        steps = [(record.at, "changed", action + (f" by {record.actor}" if record.actor else ""), text)]
    elif isinstance(record, Recall) and not record.replayed:
        steps = [(record.at, "recalled", "", record.query)]
    elif isinstance(record, Answer):
        steps = [(record.at, "answered", "", record.text)]
    yield from (Event(at, step, record, what, quote or "") for at, step, what, quote in steps if at)


def duration(trace: Trace, period: FaultPeriod) -> str:
    """How long the fault was live."""
    verdict, moment, start, today = trace.verdict, trace.moment, period.began, period.today
    if CAUSES[verdict.cause].onset == "one_moment":
        when = f", on {human_time(moment)}" if trace.moment_is_logged else ""
        what = "answer" if verdict.class_ == "not_memory" else "search"
        return f"The evidence shows the fault in one {what}{when}. It does not show for how long others were affected."
    if verdict.cause == "raced":
        if start is None or (end := period.ended) is None:
            return "The records do not show how long the write took."
        return f"The fault was live for {human_span(end - start)}, until the write settled on {human_time(end)}."
    if start is None or surely_before(moment, start):
        sentence = "The records do not show when the fault began."
    elif CAUSES[verdict.cause].onset == "unknown":
        span = human_span(moment - start)
        sentence = (
            f"The fault may date from {human_time(start)}, which would make it live for {span} by the moment judged."
        )
    elif today is trace:
        sentence = f"The fault has been live since {human_time(start)}, for {human_span(moment - start)}."
    else:
        by = "the moment judged" if trace.request.at or trace.artifact.kind != "answer" else "the time of the answer"
        sentence = (
            f"The fault began on {human_time(start)}, and had been live for {human_span(moment - start)} by {by}."
        )
    if today is None or today is trace:
        return sentence
    if any((finding.cause, finding.culprit) == (verdict.cause, verdict.culprit) for finding in today.findings):
        return f"{sentence} It was still there when this report was written."
    if period.ended and verdict.culprit:
        total = f", {human_span(period.ended - start)} after the fault began" if start else ""
        culprit = title(trace.records[verdict.culprit])
        return f"{sentence} Later, {culprit} was {period.ended_as}: on {human_time(period.ended)}{total}."
    if today.verdict.class_ == "undetermined":
        return f"{sentence} The records do not show whether it has ended."
    return (
        f"{sentence} Judged as of this report, the same request gives {today.verdict.class_} ({today.verdict.cause})."
    )
