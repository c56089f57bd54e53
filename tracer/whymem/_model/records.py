"""The record model: what every adapter yields. `None` always means "not recorded"."""

from datetime import UTC, datetime
from typing import Any, ClassVar

from msgspec import Struct

Scope = dict[str, str]
Ids = tuple[str, ...]
EARLIEST = datetime.min.replace(tzinfo=UTC)


class Record(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """The fields that every kind has."""

    kind: ClassVar[str]

    id: str
    native_id: str | None = None
    scope: Scope | None = None
    at: datetime | None = None
    seq: int | float | None = None
    origin: dict[str, str] | None = None
    extra: dict[str, Any] | None = None


class Message(Record, frozen=True, kw_only=True):
    """Something that was said or handed to the agent."""

    kind: ClassVar[str] = "message"

    text: str
    thread: str | None = None
    role: str | None = None
    author: str | None = None
    channel: str | None = None


class Memory(Record, frozen=True, kw_only=True):
    """Something that the agent keeps. A rule is a memory whose layer is `rule`."""

    kind: ClassVar[str] = "memory"

    text: str
    layer: str | None = None
    sources: Ids | None = None
    likely_sources: Ids | None = None
    """Messages that the store's timing or layout suggests, where it keeps no pointer."""
    entities: Ids | None = None
    updated_at: datetime | None = None
    valid_at: datetime | None = None
    expires_at: datetime | None = None
    retired_at: datetime | None = None
    live: bool | None = None
    superseded_by: str | None = None
    confidence: float | None = None
    reinforced: int | float | None = None
    embedding: tuple[float, ...] | None = None
    embedded_at: datetime | None = None
    searchable: bool | None = None
    load_rule: str | None = None
    """For an entry of a file that is loaded into the prompt: when the file is loaded, and how much of it."""


class Audit(Record, frozen=True, kw_only=True):
    """One logged change to a memory."""

    kind: ClassVar[str] = "audit"

    memory: str | None = None
    action: str | None = None
    before: str | None = None
    after: str | None = None
    sources: Ids | None = None
    actor: str | None = None
    job: str | None = None


class Job(Record, frozen=True, kw_only=True):
    """Background work that turns inputs into memories. `at` is when it was submitted."""

    kind: ClassVar[str] = "job"

    name: str | None = None
    inputs: Ids | None = None
    outputs: Ids | None = None
    status: str | None = None
    error: str | None = None
    settled_at: datetime | None = None


class Hit(Struct, frozen=True, kw_only=True, gc=False, omit_defaults=True):
    """One ranked result of a recall."""

    memory: str | None = None
    score: float | None = None
    text: str | None = None
    returned: bool = True
    extra: dict[str, Any] | None = None


class Recall(Record, frozen=True, kw_only=True):
    """One search of the store. Its scope is the filter that was searched with."""

    kind: ClassVar[str] = "recall"

    query: str | None = None
    status: str | None = None
    top_k: int | None = None
    cutoff: float | None = None
    candidates: int | None = None
    top_score: float | None = None
    score_kind: str | None = None
    hits: tuple[Hit, ...] | None = None
    returned: int | None = None
    """How many results came back, where the store logs the count and not the hits."""
    replayed: bool | None = None
    """True for a search that whymem ran again, which proves less than a logged one."""
    loaded: bool | None = None
    """True for text that was loaded into the prompt, unranked, and stays there until the answer."""
    inferred: bool | None = None
    """True if no log shows the hits, and they were worked out from the program's limits."""


class Answer(Record, frozen=True, kw_only=True):
    """What the agent said."""

    kind: ClassVar[str] = "answer"

    text: str
    thread: str | None = None
    question: str | None = None
    recalls: Ids | None = None


class Entity(Record, frozen=True, kw_only=True):
    """A person or thing that memories hang on."""

    kind: ClassVar[str] = "entity"

    name: str | None = None
    aliases: tuple[str, ...] | None = None


class Coverage(Record, frozen=True, kw_only=True):
    """How much of one kind a store keeps."""

    kind: ClassVar[str] = "coverage"

    of: str
    complete: bool | None = None
    since: datetime | None = None
    reason: str | None = None
    recorded: bool | None = None
    """False when the store keeps none of this kind; `reason` then says what would supply it."""
    for_request: dict[str, Any] | None = None
    """In an evidence file: the one request that the file is complete for, and the coverage that holds for it."""
    needs_store: bool | None = None
    """True when `reason` asks for a further store. It is left unsaid once another store keeps this kind."""


class Gap(Struct, frozen=True):
    """Something that could not be read. It becomes a blind spot, and the read goes on."""

    reason: str
    of: str | None = None
    """The kind of record that is missing, if known."""
    id: str | None = None
    """The id of the record that is missing, if known."""
    harmless: bool = False
    """True for a remark that hides no record, so that verdicts stay as certain as they were."""
    bad_row: bool = False
    """True when a table could be read, and a row of it was skipped for a bad value."""


KINDS: dict[str, type[Record]] = {
    kind.kind: kind for kind in (Message, Memory, Audit, Job, Recall, Answer, Entity, Coverage)
}


def text_of(record: Record) -> str:
    """The words that stand for a record of any kind."""
    if isinstance(record, Message | Memory | Answer):
        return record.text
    if isinstance(record, Audit):
        return record.after or record.before or ""
    if isinstance(record, Recall):
        return record.query or ""
    if isinstance(record, Entity | Job):
        return record.name or ""
    return ""


def searchable_text(record: Record) -> str:
    """Everything that a selection by words looks in."""
    if isinstance(record, Audit):
        return f"{record.before or ''} {record.after or ''}"
    if isinstance(record, Entity):
        return " ".join((record.name or "", *(record.aliases or ())))
    return text_of(record)


def pointers(record: Record) -> Ids:
    """Every id that a record's own fields name."""
    found: tuple[str | None, ...] = ()
    if isinstance(record, Memory):
        lists = (record.sources or ()) + (record.likely_sources or ()) + (record.entities or ())
        found = (*lists, record.superseded_by)
    elif isinstance(record, Audit):
        found = (record.memory, record.job, *(record.sources or ()))
    elif isinstance(record, Job):
        found = (record.inputs or ()) + (record.outputs or ())
    elif isinstance(record, Recall):
        found = tuple(hit.memory for hit in record.hits or ())
    elif isinstance(record, Answer):
        found = record.recalls or ()
    return tuple(pointer for pointer in found if pointer)


def time_key(record: Record) -> tuple[datetime, float]:
    """Sorts records by time, the undated first, and then by the store's own order."""
    return record.at or EARLIEST, record.seq or 0
