"""From a request to a trace: finding the artifact, and judging each record that it could mean."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from whymem._engine.assemble import assemble
from whymem._engine.diagnose.artifacts import diagnose
from whymem._engine.evidence.identity import compatible, normalize_name, owner_of
from whymem._engine.evidence.slices import Slices
from whymem._engine.evidence.source import Limits, Source
from whymem._engine.remarks import empty_scope, similar_ids, unread
from whymem._engine.walk.artifact import by_prefix, by_text, by_whole_id, owners_of_text, reported_speech
from whymem._engine.walk.setup import open_case
from whymem._engine.walk.threads import Thread, about_request, find_thread
from whymem._judge.judge import Judge, Judging
from whymem._judge.lookup import Corpus
from whymem._model.causes import CAUSES, is_failure, is_memory_fault
from whymem._model.errors import RequestError
from whymem._model.plurals import counted
from whymem._model.records import Answer, Record, Scope, text_of
from whymem._model.request import Request
from whymem._model.scopes import format_scope, scope_key
from whymem._model.trace import PASTED, Candidate, Finding, Trace
from whymem._model.visible import quoted
from whymem._stores.reader import Reader

_TICKET = re.compile(r"[A-Za-z]+-\d+|#\d+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
"""What is likelier a mistyped id than a whole answer."""
_MOST_READINGS = 8
_MOST_UNREAD = 5
_MOST_OF_THREAD = 100
_OTHERS_NAMED = 5


class Tracer:
    """Traces requests against one reader. What it has read is reused only while the stores are unchanged."""

    def __init__(self, reader: Reader, limits: Limits | None = None, judge: Judge | None = None) -> None:
        self.reader = reader
        self.limits = limits or Limits()
        self.judge = judge or Judge()
        self.options = (*self.judge.options, *self.limits.options)
        """The words of a command line that name this judge and these settings again."""
        self._slices: Slices | None = None
        self._version: object = None
        self._depth = 0

    @contextlib.contextmanager
    def session(self) -> Iterator[Slices]:
        """One view of the stores, for any number of traces."""
        with self.reader.session():
            if not self._depth:
                version = self.reader.version()
                if version is None or version != self._version:
                    self._slices = None
                self._version = version
            if self._slices is None:
                self._slices = Slices(Source(self.reader, self.limits))
            self._depth += 1
            try:
                yield self._slices
            except BaseException:
                self._slices = None
                raise
            finally:
                self._depth -= 1

    def trace(self, request: Request, *, repair: bool = False) -> Trace:
        """`repair`: also plan a repair and try it, which only a trace that someone will read needs."""
        return self.judge.run(partial(self._trace_once, request, repair=repair))

    def trace_all(self, requests: Sequence[Request], *, repair: bool = False) -> list[Trace | RequestError]:
        """The trace or the error of each request. Their questions go to the judge together."""

        def attempt(request: Request, judging: Judging) -> Trace | RequestError:
            try:
                return self._trace_once(request, judging, repair=repair)
            except RequestError as error:
                return error

        return self.judge.run_all([partial(attempt, request) for request in requests])

    def decide(self, trace: Trace, *, yes: bool) -> Trace:
        """Take a person's answer to a `needs_reading` verdict, and trace again."""
        assert trace.verdict.doubt is not None
        self.judge.overrule(trace.verdict.doubt.question, yes=yes)
        return self.trace(trace.request, repair=True)

    def _trace_once(self, request: Request, judging: Judging, *, repair: bool) -> Trace:
        if not request.artifact.strip():
            raise RequestError("the artifact is empty; give an id, or the text as the user saw it")
        with self.session() as slices:
            slices.begin(request)
            # An evidence file may add the search and the clock that its request was judged with.
            judged = slices.source.request or request
            # Beside another store, an evidence file's replies may not have seen every candidate.
            judging.carry(judged.judgements, loosely=len(self.reader.labels) == 1)
            trace = slices.narrowed(partial(_settled_trace, slices, judging, judged, repair=repair))
            return replace(
                trace,
                request=request,
                unread=tuple(slices.source.unread_parts()[:_MOST_UNREAD]),
                judge=judging.summary(),
                options=self.options,
            )


def _settled_trace(slices: Slices, judging: Judging, request: Request, *, repair: bool) -> Trace:
    """Trace again if a finding may come from a write between two reads."""
    trace = _trace(slices, judging, request, repair=repair)
    if any(CAUSES[finding.cause].torn_read for finding in trace.findings) and slices.changed_under(trace):
        return _trace(slices, judging, request, repair=repair)
    return trace


def _trace(slices: Slices, judging: Judging, given: Request, *, repair: bool) -> Trace:
    request, notes = with_known_key(slices.source, given)
    key = request.artifact.strip()
    records = slices.known(key) or by_whole_id(slices.source, key)
    if not records and (thread := find_thread(slices.source, key, request.scope)):
        traces = _thread_traces(slices, judging, request, thread, repair=repair)
    else:
        readings = _readings(slices, judging, request, records or by_prefix(slices.source, key))[:_MOST_READINGS]
        traces = [
            _judge(slices, judging, replace(request, scope=scope), record, repair=repair) for record, scope in readings
        ]
        if (
            traces
            and not records
            and reported_speech(key)
            and not Corpus(()).lookup().repeats(text_of(traces[0].artifact), key)
        ):
            notes.append("the text is read as a complaint; check that this is what it means")
    if not traces:
        trace = _not_found(slices.source, request)
    elif len(traces := _most_derived(traces)) > 1 and len(set(map(_outcome, traces))) > 1:
        trace = _ambiguous(traces)
    else:
        trace = traces[0]
        if len(traces) > 1:
            trace = replace(trace, also_fits=tuple(map(_named, traces[1:])))
            notes.append(f"the text also fits {', '.join(trace.also_fits)}, with the same verdict")
        if trace.artifact.id == PASTED and request.scope is None and trace.scope:
            notes.append(f"no --scope was given, so the asker is taken to be {format_scope(trace.scope)}")
    return replace(trace, request=given, notes=(*notes, *trace.notes))


def with_known_key(source: Source, request: Request) -> tuple[Request, list[str]]:
    """In a store that has no users, a bare `--scope nike` can only mean the one key that has this value."""
    if not request.scope or list(request.scope) != ["user"] or any("user" in scope for scope in source.scopes):
        return request, []
    value = request.scope["user"]
    keys = {
        key for scope in source.scopes for key, item in scope.items() if normalize_name(item) == normalize_name(value)
    }
    if len(keys) != 1:
        return request, []
    scope = {keys.pop(): value}
    return replace(request, scope=scope), [f"this store has no users, so the scope is read as {format_scope(scope)}"]


def _thread_traces(slices: Slices, judging: Judging, request: Request, thread: Thread, *, repair: bool) -> list[Trace]:
    """The worst trace of a thread, once for each person who has a thread of that id."""
    by_owner: list[list[Record]] = []
    for record in thread.to_trace():
        if same := next((group for group in by_owner if compatible(group[0].scope, record.scope)), None):
            same.append(record)
        elif len(by_owner) < _MOST_READINGS:
            by_owner.append([record])
    traces = [_worst_of(slices, judging, request, thread, records, repair=repair) for records in by_owner]
    # Where only "Noted." is on record of the agent's side, a fault may lie in what became of the user's words.
    told = tuple(record for record in thread.records if getattr(record, "role", None) == "user")
    replies_only = not any(record.kind in ("answer", "recall") for record in thread.records)
    if replies_only and 0 < len(told) < len(thread.records) and not any(map(_was_walked, traces)):
        followed = _thread_traces(slices, judging, request, replace(thread, records=told), repair=repair)
        return followed if any(trace.findings for trace in followed) else traces
    return traces


def _worst_of(
    slices: Slices, judging: Judging, request: Request, thread: Thread, records: list[Record], *, repair: bool
) -> Trace:
    chosen = about_request(records, request)
    traces = [_judge(slices, judging, request, record) for record in reversed(chosen[-_MOST_OF_THREAD:])]
    worst = min(traces, key=_severity)
    said = "answer" if getattr(records[0], "role", None) == "assistant" else records[0].kind
    note = f"{thread.title} has {counted(len(records), said)}"
    if len(chosen) < len(records):
        note += f", of which {len(chosen):,} fit what you gave"
    if others := sorted((trace for trace in traces if trace is not worst), key=_severity):
        listed = ", ".join(f"{trace.artifact.id} ({trace.verdict.cause})" for trace in others[:_OTHERS_NAMED])
        more = f" and {len(others) - _OTHERS_NAMED:,} more" if len(others) > _OTHERS_NAMED else ""
        note += f"; {worst.artifact.id} has the worst verdict, before {listed}{more}"
    if len(traces) < len(chosen):
        cut = f"only the last {len(traces)} of the {counted(len(chosen), said)} in {thread.title} were traced"
        worst = replace(worst, blind_spots=(*worst.blind_spots, cut))
        if worst.verdict.class_ == "intact":
            summary, fix = f"No fault was found, but {cut}.", "Trace an earlier one by its id, or give --at."
            worst = replace(worst, verdict=Finding(cause="blind_spot", summary=summary, fix=fix), ruled_out=())
    if repair and worst.findings:
        record = next(record for record in chosen if record.id == worst.artifact.id)
        worst = replace(worst, repair=_judge(slices, judging, request, record, repair=True).repair)
    return replace(worst, notes=(note, *worst.notes))


def _severity(trace: Trace) -> tuple[bool, int, bool]:
    """Worst first. An answer with nothing to walk back, such as a greeting, says nothing of its thread."""
    verdict, backed = trace.verdict, any(claim.memory for claim in trace.claims)
    if is_failure(verdict.class_):
        return False, 0 if backed else 1, verdict.close_call
    walked = _was_walked(trace)
    return not (walked or trace.claims), {"needs_reading": 2, "verified": 4}.get(verdict.cause, 3), not walked


def _was_walked(trace: Trace) -> bool:
    if trace.verdict.class_ != "undetermined" or trace.stations:
        return True
    if trace.artifact.kind == "memory" or getattr(trace.artifact, "role", None) == "user":
        return any(record.kind == "memory" for record in trace.records.values())
    return any(claim.memory or claim.cause for claim in trace.claims)


def _readings(
    slices: Slices, judging: Judging, request: Request, records: list[Record]
) -> list[tuple[Record, Scope | None]]:
    """Each record that the artifact could mean, with the filter to judge it under. `records` have it as their id."""
    given = request.artifact.strip()
    if records:
        if len(records) > 1 and request.scope:
            identity = slices.source.identity(request.scope, request.scope)
            records = [record for record in records if identity.is_own(record.scope)] or records
        return [(record, request.scope) for record in records]
    owners = _owners(slices.source, request)
    if found := by_text([slices.evidence(owner, owner) for owner in owners], request):
        return [(record, request.scope) for record in found]
    # A third party's words may be what the agent repeats, so with a right fact the text stays whole.
    text = given if request.expected else reported_speech(given) or given
    pasted = Answer(id=PASTED, text=text, question=request.question)
    if (not request.expected or _TICKET.fullmatch(given)) and not (request.recall or request.replay):
        return [
            (pasted, owner or None)
            for owner in owners
            if _is_backed(slices, judging, replace(request, scope=owner), pasted)
        ]
    return [(pasted, owner or None) for owner in owners or [{}]]


def _owners(source: Source, request: Request) -> list[Scope]:
    """Whose records to look in."""
    if request.scope is not None:
        return [request.scope]
    known = {scope_key(owner): owner for owner in map(owner_of, source.scopes) if owner}
    if len(known) <= 1:
        return list(known.values()) or [{}]
    for text in (reported_speech(request.artifact), request.artifact, *request.expected, request.question):
        if text and (found := owners_of_text(source, text)):
            return list({scope_key(owner): owner for owner in map(owner_of, found)}.values())[:_MOST_READINGS]
    return []


def _is_backed(slices: Slices, judging: Judging, request: Request, pasted: Answer) -> bool:
    """Whether text that is no record's may still be an answer, because it gives what some memory says."""
    trace = _judge(slices, judging, request, pasted)
    return any(claim.memory for claim in trace.claims) or "recall" in trace.roles


def _judge(slices: Slices, judging: Judging, request: Request, record: Record, *, repair: bool = False) -> Trace:
    case, artifact = open_case(slices, judging, request, record)
    diagnosis = diagnose(case, artifact)
    trace = assemble(request, case, artifact, diagnosis)
    if not (repair and any(is_memory_fault(found.class_) for found in trace.findings)):
        return trace
    from whymem._engine.repair import repair_for

    return replace(trace, repair=repair_for(request, case, artifact, diagnosis))


def _most_derived(traces: list[Trace]) -> list[Trace]:
    """Records of one lineage count as one."""
    below = [{hop.to for hop in trace.hops} for trace in traces]
    kept = [
        trace
        for place, trace in enumerate(traces)
        if not any(trace.artifact.id in ids for other, ids in enumerate(below) if other != place)
    ]
    return kept or traces[:1]


def _outcome(trace: Trace) -> object:
    """What must agree for several readings to count as one. Two users' faults are two faults."""
    return trace.verdict.cause, scope_key(owner_of(trace.scope)) if trace.verdict.culprit else None


def _named(trace: Trace) -> str:
    return format_scope(trace.scope) if trace.artifact.id == PASTED else trace.artifact.id


def _ambiguous(traces: list[Trace]) -> Trace:
    first = traces[0]
    listed = "; ".join(
        f"{_named(trace)} would be {trace.verdict.cause}"
        + (f" ({trace.verdict.culprit})" if trace.verdict.culprit else "")
        for trace in traces
    )
    pasted = first.artifact.id == PASTED
    records = {trace.artifact.id: trace.artifact for trace in traces}
    verdict = Finding(
        cause="ambiguous",
        summary=f"The text fits {len(traces)} {'scopes' if pasted else 'records'} that get different verdicts: "
        f"{listed}.",
        fix="Say who was asking with --scope."
        if pasted
        else "Trace one of them by its id, or narrow it down with --scope, --question or --at.",
        records=tuple(records),
    )
    artifact = Answer(id=PASTED, text=first.request.artifact)
    return Trace(
        request=first.request,
        artifact=artifact,
        verdict=verdict,
        moment=first.moment,
        records={PASTED: artifact, **records},
        blind_spots=first.blind_spots,
        candidates=tuple(Candidate(role="artifact", record=key) for key in records if key != PASTED),
        scope=first.request.scope,
        stores=first.stores,
    )


def _not_found(source: Source, request: Request) -> Trace:
    scope = request.scope
    where = f"under {format_scope(scope)}" if scope else "in the store"
    empty = empty_scope(source, source.identity(scope, scope)) if scope else None
    artifact = Answer(id=PASTED, text=request.artifact)
    verdict = Finding(
        cause="not_found",
        summary=f"Nothing {where} resembles {quoted(text_of(artifact), 90)}.",
        fix="Check the id, --scope and --store, or look for it with `whymem search`. If this is a wrong answer that "
        "was not logged, say what it should have been with --expected.",
    )
    return Trace(
        request=request,
        artifact=artifact,
        verdict=verdict,
        moment=request.at if isinstance(request.at, datetime) else datetime.now(UTC),
        records={PASTED: artifact},
        blind_spots=tuple(unread(source)),
        notes=tuple(filter(None, (empty, similar_ids(source, request.artifact.strip(), scope)))),
        scope=scope,
        stores=source.reader.labels,
    )
