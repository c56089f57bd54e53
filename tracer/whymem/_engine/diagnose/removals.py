"""wiped and wrongly_superseded: a write or a maintenance run took away facts that were still true."""

from bisect import bisect_left, bisect_right
from datetime import datetime, timedelta

from whymem._engine.diagnose.finding import cite, close_call, finding
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.case import STAMP_SLACK, Case, once_per_memory
from whymem._engine.walk.holding import is_stated, is_still_held
from whymem._engine.walk.jobs import job_of
from whymem._engine.walk.rivals import are_kin, ask_rivals
from whymem._engine.walk.shortlist import in_time_order, memories_like
from whymem._judge.lookup import sentences
from whymem._judge.questions import Says
from whymem._model.records import Audit, Job, Memory, Message, time_key
from whymem._model.times import human_time, surely_before
from whymem._model.trace import Finding

_HOUSEKEEPING = (
    "prun",
    "decay",
    "expir",
    "clean",
    "sweep",
    "dedup",
    "evict",
    "compact",
    "consolidat",
    "maint",
    "migrat",
)
_MANY = 3
_MOST_READ = 12
_ONE_WRITE = timedelta(seconds=5)


def is_maintenance(case: Case, row: Audit) -> bool:
    """Whether a row was written by housekeeping, and not at someone's request."""
    job = case.cache.get(row.job, "job")
    names = f"{row.actor or ''} {job.name if isinstance(job, Job) else ''}".lower()
    return row.actor != "user" and any(word in names for word in _HOUSEKEEPING)


def removal_fault(case: Case, memory: Memory, *, needed: bool = False) -> Finding | None:
    """Why a retired memory should not have been. `needed`: the user has said that its fact is still right."""
    standing = case.standing(memory)
    if standing.state is not State.RETIRED or standing.since is None or standing.doubt:
        return None
    row = standing.row
    if row and (row.actor == "user" or row.action == "merge"):
        return None
    if successor := _successor(case, memory):
        return _wrongly_superseded(case, memory, successor, needed=needed)
    return None if memory.superseded_by else _wiped(case, memory, standing.since, row, needed=needed)


def _retired_around(case: Case, moment: datetime, reach: timedelta) -> list[Memory]:
    retired = case.evidence.retired
    start = bisect_left(retired, -reach, key=lambda pair: pair[0] - moment)
    return [memory for _, memory in retired[start : bisect_right(retired, reach, key=lambda pair: pair[0] - moment)]]


@once_per_memory
def _successor(case: Case, memory: Memory) -> Memory | None:
    """The memory that took its place: by its pointer or its row, else the one that was written as it was retired."""
    standing = case.standing(memory)
    if memory.superseded_by or standing.since is None:
        return case.history.successor(memory)
    if standing.row and standing.row.action != "supersede":
        return None
    if standing.row and (text := standing.row.after):
        return next(iter(memories_like(case, text, 1, lambda other: other.text == text)), None)
    written = [other for other in case.evidence.written_around(standing.since, _ONE_WRITE) if other.id != memory.id]
    return written[0] if len(written) == 1 and compatible(written[0].scope, memory.scope) else None


def _wrongly_superseded(case: Case, memory: Memory, successor: Memory, *, needed: bool) -> Finding | None:
    if are_kin(case, memory, successor) or not (needed or case.judge.reads_meaning or _victims(case, successor)):
        return None
    readings = [rival.reading for rival in ask_rivals(case, memory, [successor])]
    victims = _victims(case, successor)
    many = memory.id in {victim.id for victim in victims}
    if any(reading.says is Says.YES or reading.repeats or (reading.likely and not many) for reading in readings):
        return None
    if not (many or needed or case.judge.reads_meaning) or is_still_held(case, memory.text):
        return None
    others = f" It retired {len(victims)} memories on different matters at once." if many else ""
    found = finding(
        case, "wrongly_superseded", memory, successor, case.standing(memory).row,
        summary=f"{cite(memory)} was retired on {human_time(case.standing(memory).since)} in favour of "
        f"{cite(successor)}, which does not contradict it.{others}",
        fix=f"Store the fact from {memory.id} again, beside {successor.id}. Retire a memory only for another value of "
        "the same thing.",
    )  # fmt: skip
    # Words miss many contradictions, and leaving a job rightly ends several facts about it.
    doubted = case.lookup.marks_change(successor.text) if many else True
    return close_call(found, doubted and (case.judge.by_words or any(not reading.sure for reading in readings)))


@once_per_memory
def _victims(case: Case, successor: Memory) -> list[Memory]:
    """What one short memory retired, if that is on more matters than one fact can contradict."""
    near = _retired_around(case, successor.at, STAMP_SLACK) if successor.at else []
    retired = [
        memory
        for memory in in_time_order([*case.evidence.superseded_by.get(successor.id, ()), *near])[: 4 * _MOST_READ]
        if (other := _successor(case, memory)) and other.id == successor.id
    ]
    if len(retired) < _MANY or len(sentences(successor.text)) > 1:
        return []
    dropped = [memory for memory in retired if not is_stated(case, memory.text, [successor])]
    topics = case.lookup.count_topics([memory.text for memory in dropped[:_MOST_READ]], successor.text)
    return dropped if topics >= _MANY else []


def _wiped(case: Case, memory: Memory, when: datetime, row: Audit | None, *, needed: bool) -> Finding | None:
    if row and row.sources:
        return None
    job = _running_job(case, when, row)
    start, end = (job.at, job.settled_at) if job and job.at and job.settled_at else (when, when)
    key = (_wiped, job.id if job else when, case.moment)
    if key not in case.memo:
        case.memo[key] = _vanished(case, start, end)
    gone, share = case.memo[key]
    by_maintenance = job is not None or (row is not None and is_maintenance(case, row))
    # A small prune is routine, and a deletion that names nobody may be one that the user asked for.
    if len(gone) < _MANY or memory.id not in {other.id for other in gone} or not (needed or share >= 1 / _MANY):
        return None
    if not needed and ((row and not by_maintenance) or is_still_held(case, memory.text)):
        return None
    by = f"The {job.name or 'maintenance'} job {job.id} removed" if job else "One run removed"
    found = finding(
        case, "wiped", job or gone[0], memory, row, *gone[:_MOST_READ],
        summary=f"{by} {len(gone):,} memories on {human_time(when)} ({share:.0%} of those that were live), with "
        f"nothing in their place. Among them was {cite(memory)}.",
        fix=f"Unless their owner asked for it, restore the memories that were removed with {memory.id}, and stop "
        f"{job.id if job else 'that run'} from running again until it is mended.",
        by_absence=True,
    )  # fmt: skip
    return close_call(found, not by_maintenance)


def _vanished(case: Case, start: datetime, end: datetime) -> tuple[list[Memory], float]:
    """The memories that were removed in that time with nothing in their place, and their share of the live ones."""
    half = (end - start) / 2
    removed = [
        memory
        for memory in _retired_around(case, start + half, half + STAMP_SLACK)
        if case.evidence.is_own(memory) and not memory.superseded_by and not case.evidence.children.get(memory.id)
    ]
    # A run that also wrote may have put them in other words.
    wrote = case.evidence.written_around(start + half, half + STAMP_SLACK) if len(removed) >= _MANY else []
    sample = removed[:_MOST_READ]
    if len(removed) < _MANY or wrote or 2 * sum(is_still_held(case, memory.text) for memory in sample) > len(sample):
        return [], 0.0
    ended = {memory.id for at, memory in case.evidence.retired if start - at > STAMP_SLACK}
    live = {memory.id for memory in case.evidence.memories if not surely_before(start, memory.at)} - ended
    return removed, len(removed) / max(len(live), len(removed))


def _running_job(case: Case, when: datetime, row: Audit | None) -> Job | None:
    if row and row.job:
        named = job_of(case, row)
        return named if named and _tidies(case, named) else None
    jobs = case.evidence.jobs
    end = bisect_right(jobs, when, key=lambda job: time_key(job)[0])
    latest = jobs[max(0, end - _MOST_READ) : end]
    running = (job for job in latest if job.at and when - (job.settled_at or job.at) <= STAMP_SLACK)
    return next((job for job in running if _tidies(case, job)), None)


def _tidies(case: Case, job: Job) -> bool:
    """Whether a job works on what is already stored, unasked."""
    name = (job.name or "").lower()
    asked = any(word in name for word in ("forget", "eras", "gdpr", "user"))
    takes = (case.cache.get(key) for key in (job.inputs or ())[:_MOST_READ])
    return bool(name) and not asked and not any(isinstance(record, Message) for record in takes)


def emptied(case: Case, retain: Job) -> Finding | None:
    """Where no deletion is logged: all that a run of settled jobs stored is gone, and maintenance ran after them."""
    retains, tidying = _jobs_before_any_memory(case)
    if len(retains) < _MANY or retain.id not in retains or case.evidence.complete("audit", retain.at, retain.scope):
        return None
    job = next((job for job in tidying if surely_before(retain.at, job.at)), None)
    if job is None or not case.evidence.complete("memory", retain.at, retain.scope):
        return None
    return finding(
        case, "wiped", job, retain, *map(case.cache.get, (retain.inputs or ())[:1]),
        summary=f"{len(retains):,} {retain.name or 'write'} jobs took facts and settled, {retain.id} among them, and "
        f"no memory from that time is left. The {job.name} job {job.id} ran after them, on {human_time(job.at)}. The "
        "store logs no deletions, so which run removed them is not on record.",
        fix=f"Stop the {job.name} job, and restore the memories from a backup or run {retain.id} and its like again. "
        "Check first that their owner did not clear them.",
        by_absence=True,
    )  # fmt: skip


def _jobs_before_any_memory(case: Case) -> tuple[dict[str, Job], list[Job]]:
    """Of the jobs that are older than every memory: those that took facts, by id, and the maintenance runs."""
    key = (_jobs_before_any_memory, case.moment)
    if key not in case.memo:
        oldest = min((time_key(memory)[0] for memory in case.evidence.memories), default=case.moment)
        jobs = [job for job in case.evidence.jobs if surely_before(job.settled_at or job.at, oldest)]
        retains = {job.id: job for job in jobs if _took_facts(case, job)}
        names = {job.name for job in retains.values()}
        ended = (job for job in jobs if job.status in ("settled", None) and job.name not in names)
        case.memo[key] = retains, [job for job in ended if _tidies(case, job)]
    found: tuple[dict[str, Job], list[Job]] = case.memo[key]
    return found


def _took_facts(case: Case, job: Job) -> bool:
    """Whether a job settled on a message with a fact, and does not say that it wrote nothing."""
    if job.status != "settled" or job.outputs is not None:
        return False
    taken = (case.cache.get(key) for key in (job.inputs or ())[:_MOST_READ])
    return any(isinstance(record, Message) and case.lookup.holds_facts(record.text) for record in taken)
