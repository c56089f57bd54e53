"""Reading all that a postmortem or a review shows beyond its traces, so that the view needs no store."""

import contextlib
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.batch import Line, read_batch, run_batch
from whymem._engine.evidence.history import History, State
from whymem._engine.evidence.slices import Slices
from whymem._engine.tracer import Tracer
from whymem._export.evidence_file.writer import NotReproducedError, save_evidence
from whymem._export.secrets import learn_trace
from whymem._impact import Impact, impact_of
from whymem._impact.faults import Fault, fault_start, faults_of
from whymem._impact.walk import history_of, impact_of_fault
from whymem._model.causes import CAUSES, is_failure
from whymem._model.coverage import Coverages
from whymem._model.errors import RequestError
from whymem._model.records import Job, Memory, Recall
from whymem._model.request import Request
from whymem._model.times import surely_before
from whymem._model.trace import Trace
from whymem._redact import Redactor
from whymem._redact.masking import Masking

_MOST_FOLLOWED = 6


class FaultPeriod(Struct, frozen=True, kw_only=True):
    """When a fault began and ended, as far as the records show."""

    began: datetime | None = None
    ended: datetime | None = None
    """When the raced write settled, or when the culprit later stopped being live."""
    ended_as: str = ""
    """The culprit's state from then on."""
    today: Trace | None = None
    """The same request, judged now. It is the trace itself if that was already judged now."""


class Postmortem(Struct, frozen=True, kw_only=True):
    trace: Trace
    masking: Masking
    period: FaultPeriod
    faults: list[Fault]
    impacts: list[Impact]
    first_versions: dict[str, Memory]
    """The trace's memories with their first text. One whose write was only logged has no time."""
    missing_logs: list[str]
    evidence_command: list[str] | None
    evidence_error: str | None
    """Why the evidence file that was asked for could not be written."""


class Review(Struct, frozen=True, kw_only=True):
    batch: str
    defaults: Request
    stores: tuple[str, ...]
    options: tuple[str, ...]
    masking: Masking
    lines: list[Line]


def gather_postmortem(
    tracer: Tracer, trace: Trace, *, redact: bool = True, evidence: Path | None = None, force: bool = False
) -> Postmortem:
    """Read what the postmortem needs. On request, write its evidence file, in which a secret gets the same token."""
    redactor = Redactor() if redact else None
    saved = evidence_error = None
    with tracer.session() as slices:
        try:
            if evidence:
                saved = save_evidence(tracer, trace, evidence, redactor=redactor, force=force)
        except NotReproducedError as error:
            evidence_error = str(error)
        redactor = redactor and redactor.for_another_document()
        lasting = is_failure(trace.verdict.class_) and CAUSES[trace.verdict.cause].onset != "one_moment"
        today = _trace_today(tracer, trace) if lasting else None
        slices.begin(trace.request)
        history = history_of(slices, trace)
        faults = faults_of(trace, history)
        impacts = _impacts(tracer, slices, trace, faults)
        if redactor:
            learn_trace(redactor, slices.source, trace, [hop.record for impact in impacts for hop in impact.reached])
        memories = [key for key, record in trace.records.items() if record.kind == "memory"]
        return Postmortem(
            trace=trace,
            masking=Masking(redactor),
            period=_fault_period(trace, history, today) if lasting else FaultPeriod(),
            faults=faults,
            impacts=impacts,
            first_versions={
                key: _first_version(memory, history) for key in memories if (memory := history.memory(key))
            },
            missing_logs=_missing_logs(trace, slices.source.coverage),
            evidence_command=saved,
            evidence_error=evidence_error,
        )


def gather_review(tracer: Tracer, batch: str, defaults: Request, *, redact: bool = True) -> Review:
    """Trace the lines of the batch file."""
    redactor = Redactor() if redact else None
    with tracer.session() as slices, contextlib.closing(run_batch(tracer, read_batch(batch, defaults))) as results:
        lines = list(results)
        for line in lines:
            if redactor and line.trace:
                slices.source.begin(line.trace.request)
                learn_trace(redactor, slices.source, line.trace)
    return Review(
        batch=batch,
        defaults=defaults,
        stores=tracer.reader.labels,
        options=tracer.options,
        masking=Masking(redactor),
        lines=lines,
    )


def _trace_today(tracer: Tracer, trace: Trace) -> Trace | None:
    if not trace.moment_is_logged and not isinstance(trace.request.at, datetime):
        return trace
    try:
        return tracer.trace(replace(trace.request, at="now", recall=None, replay=None))
    except RequestError:
        return None


def _first_version(memory: Memory, history: History) -> Memory:
    first = history.versions(memory)[0]
    return replace(memory, text=first.text, at=memory.at if first.landed else None)


def _fault_period(trace: Trace, history: History, today: Trace | None) -> FaultPeriod:
    period = FaultPeriod(began=fault_start(trace, trace.verdict, history), today=today)
    if trace.verdict.cause == "raced":
        ends = [
            record.settled_at if isinstance(record, Job) else history.version_of(record, trace.moment).since
            for record in map(trace.records.get, trace.verdict.records)
            if isinstance(record, Job | Memory)
        ]
        return replace(period, ended=max(filter(None, ends), default=None))
    if isinstance(culprit := trace.records.get(trace.verdict.culprit or ""), Memory):
        now = history.standing(culprit, datetime.now(UTC))
        if now.state is not State.LIVE and surely_before(trace.moment, now.since):
            return replace(period, ended=now.since, ended_as=now.state.value)
    return period


def _impacts(tracer: Tracer, slices: Slices, trace: Trace, faults: list[Fault]) -> list[Impact]:
    """The harm of each fault that can be followed. Without a fault, the use of the memory that was traced."""
    if faults:
        followed = (fault for fault in faults[:_MOST_FOLLOWED] if fault.wrong or fault.missing)
        return [impact_of_fault(slices, fault, trace.artifact, tracer.judge) for fault in followed]
    used = trace.in_role("behind") or trace.artifact
    return [impact_of(slices, used, this_text=True, judge=tracer.judge)] if used.kind in ("memory", "message") else []


def _missing_logs(trace: Trace, coverage: Coverages) -> list[str]:
    """What the store would have had to record for this trace to need no inference."""
    kinds = {key: record.kind for key, record in trace.records.items()}
    inferred = {(kinds.get(hop.from_), kinds.get(hop.to)) for hop in trace.hops if hop.basis == "inferred"}
    recall = trace.in_role("recall")
    logged = isinstance(recall, Recall) and not recall.replayed and trace.request.recall is None
    answered = trace.artifact.kind == "answer" and trace.verdict.has_subject
    wanted = {
        "each search, with its filter, query, hits and scores": answered
        and not logged
        and (trace.request.at is None or not coverage.recorded("recall", trace.scope)),
        "the hits of each search, and not only its counts": logged and getattr(recall, "hits", None) is None,
        "the ids of the recalls behind each answer": logged and ("answer", "recall") in inferred,
        "the id of each hit, and not only its text": logged and ("recall", "memory") in inferred,
        "the ids of each memory's sources": any(derived == "memory" for derived, _ in inferred),
        "the messages, for as long as the memories made from them": not coverage.complete("message", trace.scope),
        "an audit row for each change to a memory": not coverage.recorded("audit", trace.scope)
        and trace.verdict.class_ in ("silent_conflict", "missing_settlement"),
        "each ingestion job, with its inputs and its outcome": not coverage.recorded("job", trace.scope)
        and trace.verdict.class_ == "missing_settlement",
    }
    return [what for what, missing in wanted.items() if missing]
