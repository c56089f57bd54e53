"""missing_settlement: the fact was handed over, and was not in the store when it was needed."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from whymem._engine.diagnose import removals, undetermined
from whymem._engine.diagnose.finding import Findings, cite, close_call, finding, first, words
from whymem._engine.diagnose.outages import describe_outage, outage_with
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.case import SAME_TURN, Case
from whymem._engine.walk.forward import ForwardResult, Holder
from whymem._engine.walk.holding import is_stated
from whymem._engine.walk.jobs import inputs_of, messages_named, unstored_outputs
from whymem._engine.walk.origins import find_origins
from whymem._engine.walk.shortlist import memories_like
from whymem._judge.questions import Says
from whymem._model.records import EARLIEST, Audit, Job, Memory, Message, Record
from whymem._model.times import human_span, human_time, surely_before
from whymem._model.trace import Finding
from whymem._model.visible import one_line

_UNSETTLED = {"pending": "pending", "queued": "pending", "running": "pending", "processing": "pending"} | dict.fromkeys(
    ("failed", "error", "cancelled"), "failed"
)
_AND_THE_OLD = "and take out any stored fact that it replaces"
_AT_ONCE = timedelta(seconds=30)


def unsettled(case: Case, forward: ForwardResult, behind: Memory | None) -> Finding:
    """Why no live memory held the fact. The first cause that holds is given."""
    messages: list[Record] = [said.message for said in forward.said]
    message = messages[0] if messages else None
    ended = [held for held in forward.holders if held.standing.state in (State.RETIRED, State.EXPIRED, State.REPLACED)]
    # A fact that was carried through several rewrites was dropped by the last of them.
    last = {held.memory.id: held for held in sorted(ended, key=lambda held: held.standing.since or EARLIEST)}
    ended = [last[key] for key in dict.fromkeys(held.memory.id for held in ended)]
    phantoms = [held for held in forward.holders if held.standing.state is State.PHANTOM]
    # Once a fact has landed, what happened to earlier attempts no longer matters.
    jobs = [
        job
        for job in jobs_taking(case, messages)
        if all(held.standing.since and job.at and job.at > held.standing.since for held in ended)
    ]

    def findings() -> Findings:
        yield from (raced(case, held, forward) for held in forward.holders if held.standing.state is State.LATE)
        yield from (settled_late(case, job, message) for job in jobs if not case.evidence.complete("memory"))
        yield from (never_settled(case, job, message) for job in reversed(jobs))
        yield from (
            phantom_row(case, held.memory, held.standing.row, message, proven=forward.pinned) for held in phantoms
        )
        yield from (phantom_output(case, job, message) for job in jobs)
        yield from (missed_delete(case, row, behind, message) for row in deletes_meant_for(case, behind, messages))
        for job in jobs if not any(job.outputs for job in jobs) else ():
            taken = (
                said.message for said in forward.said if job in case.evidence.jobs_by_input.get(said.message.id, ())
            )
            yield from (false_marker(case, job, source) for source in taken)
        for held in ended:
            if held.standing.doubt and case.recalls:
                yield undetermined.retired_at_unknown_time(case, held.memory, held.standing.doubt)
            yield removals.removal_fault(case, held.memory, needed=True)
            yield lost(case, _last_version(case, held, forward), proven=forward.pinned)
        yield from (removals.emptied(case, job) for job in jobs)
        if forward.said and not phantoms:
            yield never_extracted(case, forward.said[0].message, next(iter(forward.passed_over), None))

    return first(findings()) or undetermined.memories_incomplete(case, message)


def jobs_taking(case: Case, sources: list[Record]) -> list[Job]:
    """The jobs that took these as inputs, or, where a job names none, that were submitted right after one."""
    named = [job for source in sources for job in case.evidence.jobs_by_input.get(source.id, ())]
    if not named:
        named = [
            job for job in case.evidence.jobs if job.inputs is None and any(_follows(job, source) for source in sources)
        ]
    return [job for job in {job.id: job for job in named}.values() if case.is_past(job)]


def _follows(later: Record, earlier: Record) -> bool:
    close = later.at is not None and earlier.at is not None and timedelta(0) <= later.at - earlier.at <= SAME_TURN
    return close and compatible(later.scope, earlier.scope)


def settling_job(case: Case, memory: Memory) -> Job | None:
    """The job that wrote a memory, if it was submitted before the moment and settled after."""
    origins = find_origins(case, memory)
    jobs = origins.jobs or [
        job for job in jobs_taking(case, [link.parent for link in origins.current]) if job.outputs is None
    ]
    landed = any(job.settled_at and not surely_before(case.moment, job.settled_at) for job in jobs)
    late = (job for job in jobs if case.is_past(job) and surely_before(case.moment, job.settled_at))
    return None if landed else next(late, None)


def raced(case: Case, holder: Holder, forward: ForwardResult) -> Finding | None:
    memory = holder.memory
    job = settling_job(case, memory)
    sources = [link.parent for link in find_origins(case, memory).current]
    message = next((record for record in sources if case.is_past(record)), None)
    if job is None and message is None and (sources or not forward.said):
        return None
    if job is None and any(
        _UNSETTLED.get(job.status or "") == "failed"
        for job in jobs_taking(case, [record for record in (message,) if record])
    ):
        return None
    message = message or next((saying.message for saying in forward.said), None)
    landed: datetime | None = (job.settled_at if job else None) or holder.standing.since
    late = (
        f", {human_span(landed - case.moment)} after the recall"
        if landed and case.recalls
        else ", after the moment judged"
    )
    start = (
        f"{job.id} was submitted on {human_time(job.at)}"
        if job
        else f"The fact was said in {message.id if message else 'a message'}"
    )
    return finding(
        case, "raced", job or memory, memory, message, *case.recalls[:1],
        summary=f"{start}, and its write {cite(memory)} settled on {human_time(landed)}{late}.",
        fix=f"The fact need not be stored again: {memory.id} holds it. Wait for a write to settle before the next "
        "search, or keep the latest turns in the prompt.",
        proven=forward.pinned and job is not None,
    )  # fmt: skip


def settled_late(case: Case, job: Job, source: Record | None) -> Finding | None:
    """A race that only the job shows, where the store does not list its memories."""
    if source is None or job.settled_at is None or not surely_before(case.moment, job.settled_at):
        return None
    return finding(
        case, "raced", job, source, *case.recalls[:1],
        summary=f"{job.id} took {cite(source)} on {human_time(job.at)}, and settled "
        f"{human_span(job.settled_at - case.moment)} after the {'recall' if case.recalls else 'moment judged'}.",
        fix=f"Wait for a write like {job.id} to settle before the next search, or keep the latest turns in the prompt.",
    )  # fmt: skip


def never_settled(case: Case, job: Job, *about: Record | None, proven: bool = False) -> Finding | None:
    state = _UNSETTLED.get(job.status or "")
    if state is None or _retried(case, job):
        return None
    why = (
        f"failed{f' ({one_line(job.error, 240)})' if job.error else ''}, and no retry landed"
        if state == "failed"
        else "is still pending"
    )
    taken = next((record for record in about if record is not None), None)
    return finding(
        case, "never_settled", job, *about,
        summary=f"The {job.name or 'write'} job {job.id}{f' took {cite(taken)}' if taken else ' was submitted'} on "
        f"{human_time(job.at)}, and {why}.",
        fix=f"Store what {job.id} lost, {_AND_THE_OLD}. "
        f"{'Mend its error' if state == 'failed' else 'Check that its worker is alive'}, and alert on jobs that fail "
        "or stay pending.",
        proven=proven,
        by_absence=state == "failed",
    )  # fmt: skip


def _retried(case: Case, job: Job) -> bool:
    """Whether a later job settled on all the same inputs before the moment."""

    def redone(key: str) -> bool:
        record = case.cache.get(key)
        others = case.evidence.jobs_by_input.get(record.id if record else key, ())
        return any(
            other.status == "settled"
            and not surely_before(other.at, job.at)
            and not surely_before(case.moment, other.settled_at or other.at)
            for other in others
            if other.name == job.name or other.outputs
        )

    if job.inputs:
        return all(map(redone, job.inputs))
    # A job that names no inputs was retried if its like settled at once.
    again = (other for other in case.evidence.jobs if other.name == job.name and other.status == "settled")
    return any(
        other.at and job.at and timedelta(0) <= other.at - job.at < _AT_ONCE and compatible(other.scope, job.scope)
        for other in again
    )


def phantom_row(
    case: Case, holder_memory: Memory, row: Audit | None, *about: Record | None, proven: bool = False
) -> Finding | None:
    """An audit row says written, and the store says otherwise."""
    if row is None:
        return None
    ghost = case.history.is_audit_only(holder_memory)
    if ghost and case.evidence.recorded("audit") and not case.evidence.complete("audit", row.at, row.scope):
        return None
    stored = case.history.memory(holder_memory.id)
    store_says = (
        f"the store has no memory {holder_memory.id}" if ghost or not stored else f"the store still has {cite(stored)}"
    )
    return finding(
        case, "phantom_write", row, holder_memory, *about,
        summary=f"The audit row {cite(row)} says that it was written on {human_time(row.at)}, and {store_says}.",
        fix=f"Write it again from the text in {row.id}, {_AND_THE_OLD}. Log a write only after the store has "
        "confirmed it, and let a rejected insert raise.",
        proven=proven,
        by_absence=True,
    )  # fmt: skip


def phantom_output(case: Case, job: Job, *about: Record | None, proven: bool = False) -> Finding | None:
    """A job claims an output that the store never got."""
    if job.status not in ("settled", None) or not case.evidence.complete("memory", job.at, job.scope):
        return None
    missing = [key for key in unstored_outputs(case, job) if _never_deleted(case, key)]
    if not missing:
        return None
    return finding(
        case, "phantom_write", job, *about,
        summary=f"The {job.name or 'write'} job {job.id} says that it wrote `{missing[0]}` on "
        f"{human_time(job.settled_at or job.at)}, and the store has no such memory.",
        fix=f"Store what {job.id} lost, {_AND_THE_OLD}. Mark a job as settled only after the store has confirmed its "
        "writes.",
        proven=proven,
        by_absence=True,
    )  # fmt: skip


def _never_deleted(case: Case, key: str) -> bool:
    return not any(row.action in ("delete", "supersede", "merge") for row in case.history.rows(key))


def unheeded_delete(case: Case, memory: Memory) -> Finding | None:
    row = case.history.unheeded_delete(memory, case.moment)
    if row is None:
        return None
    return finding(
        case, "phantom_write", row, memory,
        summary=f"The audit row {row.id} says that {cite(memory)} was deleted on {human_time(row.at)}, and the store "
        "still holds it as live.",
        fix=f"Repeat the delete of {memory.id} and check that it took. Log a delete only when it matched a row.",
        proven=case.answer is None,
    )  # fmt: skip


def missed_delete(case: Case, row: Audit, *about: Record | None, proven: bool = False) -> Finding | None:
    """A delete of an id that complete audit rows never added."""
    if row.action != "delete" or not row.memory or not case.is_past(row) or row.memory in case.cache.by_id:
        return None
    if any(other.action != "delete" for other in case.history.rows(row.memory)) or not case.evidence.complete(
        "audit", None, row.scope
    ):
        return None
    # A log that keeps only changes never shows an add, and says nothing by lacking one.
    if not any(audit.action == "add" for audit in case.evidence.audits) or case.cache.all(row.memory, "memory"):
        return None
    meant = next((memory for memory in about if isinstance(memory, Memory)), None)
    return finding(
        case, "phantom_write", row, *about,
        summary=f"The audit row {row.id} deletes `{row.memory}`, which was never added, so it removed nothing"
        + (f" and {cite(meant)} is still live." if meant else "."),
        fix=f"Retire the memory that was meant{f' ({meant.id})' if meant else ''} by its real id. Treat a delete that "
        "matches no row as an error.",
        proven=proven,
        by_absence=True,
    )  # fmt: skip


def deletes_meant_for(case: Case, memory: Memory | None, sources: list[Record]) -> list[Audit]:
    """The delete rows that were aimed at this memory, or that these messages asked for."""
    keys = {source.id for source in sources}

    def meant(row: Audit) -> bool:
        if memory and row.before:
            return case.lookup.is_duplicate(row.before, memory.text) and not surely_before(row.at, memory.at)
        if memory and not surely_before(row.at, memory.at):
            asked = messages_named(case, row.sources or ())
            if any(case.lookup.mentions(message.text, memory.text) is Says.YES for message in asked):
                return True
        return not keys.isdisjoint(row.sources or ()) or (
            row.sources is None and any(_follows(row, record) for record in sources)
        )

    return [
        row
        for row in case.evidence.stray_deletes
        if compatible(row.scope, memory.scope if memory else None) and meant(row)
    ]


def false_marker(case: Case, job: Job, source: Message | Memory | None = None) -> Finding | None:
    """`source` is an input known to hold a fact. Without one, the inputs are searched for it."""
    if job.status not in ("settled", None) or job.outputs != () or surely_before(case.moment, job.settled_at):
        return None
    inputs = inputs_of(case, job)
    if any(row.job == job.id for row in case.evidence.audits):
        return None
    if source is None:
        spoken = (record for record in inputs if getattr(record, "role", None) not in ("assistant", "system"))
        source = next(
            (record for record in spoken if case.lookup.holds_facts(record.text) and not is_kept(case, record)),
            None,
        )
    if source is None:
        return None
    outcome, first = "wrote nothing at all", "Store"
    if unlogged := (job.extra or {}).get("outputs_inferred"):
        outcome = f"nothing from it is in the store: it wrote nothing, or what it wrote was removed since ({unlogged})"
        first = "Check that the fact was not deleted on purpose. If it was not, store"
    found = finding(
        case, "false_marker", job, source,
        summary=f"The {job.name or 'write'} job {job.id} marked {cite(source)} as consumed on "
        f"{human_time(job.settled_at or job.at)}, and {outcome}.",
        fix=f"{first} the fact from {source.id}, {_AND_THE_OLD}. Treat an input as done only after its write has "
        "landed.",
        by_absence=True,
    )  # fmt: skip
    return close_call(found, bool((job.extra or {}).get("removal_likely")))


def is_kept(case: Case, source: Message | Memory) -> bool:
    """Whether some other memory cites this record or says much the same."""
    if case.evidence.children.get(source.id) or any(
        job.outputs for job in case.evidence.jobs_by_input.get(source.id, ())
    ):
        return True
    alike = (
        memories_like(case, source.text, 4, lambda memory: memory.id != source.id)
        if isinstance(source, Message)
        else []
    )
    # A memory that has swallowed many facts says more than the source, and still holds it.
    held = any(support.most for support in case.lookup.closest(source.text, [memory.text for memory in alike]))
    return held or any(case.lookup.mentions(source.text, memory.text) is Says.YES for memory in alike)


def _last_version(case: Case, holder: Holder, forward: ForwardResult) -> Holder:
    """Of a memory that was rewritten many times, the last text that still held the fact."""
    if holder.standing.state is not State.REPLACED:
        return holder
    versions = case.history.versions(holder.memory)
    fact = forward.part or forward.fact
    for version in versions[versions.index(case.history.version_of(holder.memory, case.moment)) + 1 :]:
        later = replace(holder.memory, text=version.text)
        if case.standing(later).state is not State.REPLACED or not is_stated(case, fact, [later]):
            break
        holder = replace(holder, memory=later, standing=case.standing(later))
    return holder


def lost(case: Case, holder: Holder, *, proven: bool = False) -> Finding:
    memory, standing = holder.memory, holder.standing
    how = {
        State.EXPIRED: "expired",
        State.REPLACED: "was rewritten without the fact",
        State.RETIRED: "was deleted" if case.history.is_audit_only(memory) else "was retired",
    }[standing.state]
    row = standing.row
    by = (f" by {row.actor} ({row.id})" if row.actor else f" by {row.id}") if row else ""
    rule = (
        "its expiry"
        if standing.state is State.EXPIRED
        else f"what removed it{f' ({standing.row.id})' if standing.row else ''}"
    )
    return finding(
        case, "lost", memory, standing.row,
        summary=f"The right fact was stored in {cite(memory)}, which {how}{by} on {human_time(standing.since)}, with "
        "nothing in its place.",
        fix=f"Store that fact from {memory.id} again, unless the user asked for it to be forgotten, and review {rule} "
        "so that lasting facts are kept.",
        proven=proven,
        by_absence=True,
    )  # fmt: skip


def never_extracted(case: Case, message: Message, near: Holder | None = None) -> Finding | None:
    evidence = case.evidence
    only_history = not evidence.recorded("memory") and evidence.complete("audit", message.at, message.scope)
    if not (evidence.complete("memory", message.at, message.scope) or only_history):
        return None
    nearest = (
        f" The nearest, {cite(near.memory)}, lacks {words(near.reading.against)}."
        if near and near.reading.against
        else ""
    )
    outage = f" {describe_outage(run)}" if (run := outage_with(case, message)) else ""
    return finding(
        case, "never_extracted", message, near.memory if nearest and near else None,
        summary=f"The fact was said in {cite(message)} on {human_time(message.at)}, and no memory ever held "
        f"it.{nearest}{outage}",
        fix=f"Store the fact from {message.id}, {_AND_THE_OLD}. Use that message as a test of the extraction step.",
        by_absence=True,
    )  # fmt: skip
