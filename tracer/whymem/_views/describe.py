"""A record in a few words, as every view shows it."""

import json

from whymem._model.records import Answer, Audit, Entity, Job, Memory, Message, Recall, Record, text_of
from whymem._model.scopes import format_scope
from whymem._model.short_ids import short_id
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Candidate, Trace
from whymem._model.visible import one_line

_EXTRAS_SHOWN = 3
STAND_INS = {PASTED: "pasted text", "saved-recall": "saved search", "replay": "replayed search"}
"""What to call the things that take part in a trace and are in no store, by the id that they have in JSON."""


def title(record: Record, *, whole: bool = False) -> str:
    """A record's kind and short id. A memory shows its layer in place of its kind."""
    if record.id in STAND_INS and isinstance(record, Answer | Recall):
        return STAND_INS[record.id]
    key = record.id if whole else short_id(record.id)
    if isinstance(record, Memory) and record.layer:
        return f"{record.layer} {key}"
    return f"{'audit row' if isinstance(record, Audit) else record.kind} {key}"


def gist(record: Record) -> str:
    """A record's text. An audit row shows the text before and after."""
    if isinstance(record, Audit) and record.before and record.after and record.before != record.after:
        return f"{record.before} → {record.after}"
    return text_of(record)


def facts(record: Record) -> list[str]:
    """The fields that matter at a glance."""
    fields: list[tuple[str, object]] = []
    if isinstance(record, Message):
        fields = [("{}", record.author or record.role), ("thread {}", record.thread), ("on {}", record.channel)]
    elif isinstance(record, Memory):
        fields = [("confidence {}", record.confidence), ("reinforced {}", record.reinforced)]
        fields += [
            (f"{name} {{}}", time and human_time(time))
            for name, time in (("retired", record.retired_at), ("expires", record.expires_at))
        ]
        fields += [
            ("superseded by {}", record.superseded_by),
            ("{}", "retired" if record.live is False and not record.retired_at else None),
        ]
    elif isinstance(record, Audit):
        fields = [("{}", record.action), ("by {}", record.actor)]
    elif isinstance(record, Job):
        fields = [("{}", record.status), ("error: {}", record.error)]
    elif isinstance(record, Recall):
        returned = record.returned if record.hits is None else sum(hit.returned for hit in record.hits)
        fields = [
            ("status {}", record.status),
            ("{} returned", returned),
            ("limit {}", record.top_k),
            ("cutoff {}", record.cutoff),
        ]
    elif isinstance(record, Entity):
        fields = [("also {}", ", ".join(record.aliases or ()) or None)]
    elif isinstance(record, Answer):
        fields = [("{}", record.scope and format_scope(record.scope))]
    fields.append(("{}", record.at and human_time(record.at)))
    fields += [
        ("{}", f"{key}: {one_line(str(value), 40)}")
        for key, value in list((record.extra or {}).items())[:_EXTRAS_SHOWN]
    ]
    return [form.format(value) for form, value in fields if value is not None and value != ""]


def as_text(value: object) -> str:
    """The value of any field."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def whereabouts(record: Record) -> str:
    """Where to look at the row, or nothing if the store does not say."""
    origin = record.origin or {}
    return ", ".join(filter(None, (origin.get("store"), origin.get("table"), origin.get("key"))))


def source_of(trace: Trace, record: Record) -> Message | None:
    """The message that the record's best hop leads to."""
    origins = (trace.records.get(hop.to) for hop in trace.hops if hop.from_ == record.id)
    return next((message for message in origins if isinstance(message, Message)), None)


def close_candidates(trace: Trace) -> list[Candidate]:
    """The two records between which the trace had to choose, if it was a close call."""
    roles = ("source", "right") if trace.close_call else ("source",)
    return [candidate for candidate in trace.candidates if candidate.role in roles][:2]
