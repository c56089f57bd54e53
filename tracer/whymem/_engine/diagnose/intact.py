"""intact, and what stands in its way. People stop looking when they read it, so it must be earned."""

from collections.abc import Iterator

from whymem._engine.diagnose import conflicts, missing_settlement, undetermined
from whymem._engine.diagnose.finding import cite, finding, first
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Relation, compatible
from whymem._engine.walk.backward import Chain, Step
from whymem._engine.walk.case import Case
from whymem._engine.walk.hits import delivered_by
from whymem._engine.walk.rivals import Rival, learned_at, rivals_of
from whymem._engine.walk.shortlist import memories_like, messages_like
from whymem._judge.questions import Says
from whymem._model.records import Memory, Message, Record
from whymem._model.times import surely_before
from whymem._model.trace import Doubt, Finding

_LATER_MESSAGES = 6
_HIDDEN = 2
_MAY_HOLD_A_RIVAL = (None, "memory", "message", "audit")


def conclusion(case: Case, start: Record, chain: Chain) -> Finding:
    """The verdict on a chain in which no fault was found."""
    doubts = (doubt for step in chain.steps for doubt in step_doubts(case, step, chain))
    unreached = undetermined.out_of_reach(case, chain)
    # A reading is something that the user can settle at once.
    return first(doubts) or unreached or verified(case, start, chain.roots[0].parent)


def verified(case: Case, start: Record, source: Record) -> Finding:
    return finding(
        case, "verified", None, start, source,
        summary=f"Every hop from {start.id} holds, down to {cite(source)}, and nothing later replaces it.",
        fix="No memory fault found. If it is wrong all the same, give the right fact with --expected.",
    )  # fmt: skip


def withheld(case: Case, found: Finding) -> Finding:
    """What an intact verdict becomes if something was not read or not judged. Call it after all else has been read."""
    evidence = case.evidence
    if found.cause != "verified":
        return found
    sound = "No fault was found in what could be read"
    if case.judge.failure:
        summary = f"Words found no fault, but the judge that you named did not answer: {case.judge.failure}."
        return undetermined.blind_spot(case, summary, "Run it again once the judge answers.", *found.cited)
    gaps = (gap.reason for gap in evidence.source.gaps if not gap.harmless and gap.of in _MAY_HOLD_A_RIVAL)
    if unread := evidence.source.limit_reason or next(gaps, None):
        summary = f"{sound}, but a correction or a rival may be in what was not: {unread.rstrip('.')}."
        return undetermined.blind_spot(case, summary, "Make that part readable, and trace again.", *found.cited)
    since = found.cited[-1].at
    if evidence.recorded("memory") and not evidence.complete("memory", since):
        reasons = evidence.source.coverage.reasons("memory", evidence.identity.asker)
        summary = f"{sound}, but the memories are not all on record{f' ({reasons[0]})' if reasons else ''}."
        return undetermined.blind_spot(
            case, summary, "Add the store that holds them as a further --store.", *found.cited
        )
    return found


def hidden_memory(case: Case) -> Finding | None:
    """A memory on what was asked, which the search could not see. That words find no contradiction is not enough."""
    if case.judge.reads_meaning or not case.question:
        return None

    def is_hidden(memory: Memory) -> bool:
        return case.evidence.relation(memory) is Relation.SECOND and case.standing(memory).state is State.LIVE

    delivered = [served.memory.text for served in delivered_by(case) if served.memory]
    for memory in memories_like(case, case.question, _HIDDEN, is_hidden) if delivered else ():
        on_subject = case.lookup.closest(case.question, [memory.text])[0].some
        if on_subject and not any(case.lookup.repeats(text, memory.text) for text in delivered):
            summary = (
                f"{cite(memory)} is on what was asked, and sits under a second identity that the search did not see."
            )
            return undetermined.blind_spot(case, summary, undetermined.GIVE_EXPECTED, memory)
    return None


def later_records(case: Case, memory: Memory) -> list[Rival]:
    """The later records on a memory's subject. One whose order cannot be shown counts as later."""
    if case.standing(memory).state is not State.LIVE:
        return []
    written = case.history.version_of(memory, case.moment).since
    return [
        rival
        for rival in rivals_of(case, memory)
        if not isinstance(rival.record, Memory)
        or not surely_before(case.history.version_of(rival.record, case.moment).since, written)
    ]


def step_doubts(case: Case, step: Step, chain: Chain) -> Iterator[Finding]:
    memory = step.memory
    rivals, contested = [], step.contested and case.standing(memory).state is State.LIVE
    if contested:
        later = later_records(case, memory)
        # An earlier memory is in doubt only if it likely disagrees: nothing then shows which of the two is right.
        rivals = [
            rival
            for rival in rivals_of(case, memory)
            if isinstance(rival.record, Memory)
            and (rival.reading.likely or (rival in later and not _is_accounted_for(case, rival.record)))
        ]
        rivals += conflicts.later_talk(case, memory, chain)
    for rival in sorted(rivals, key=lambda rival: not rival.reading.likely):
        if rival.reading.says is not Says.NO and rival.record.id not in chain.ids:
            stored = isinstance(rival.record, Memory)
            doubt = Doubt(
                ask=f"Does {rival.record.id} {'contradict or replace' if stored else 'take back'} {memory.id}?",
                if_yes="silent conflict: both are live"
                if stored
                else f"{memory.id} is out of date, and was never corrected",
                if_no=f"{rival.record.id} is no reason to doubt {memory.id}",
                question=(case.lookup, rival.asked, rival.readings, rival.index),
            )
            yield undetermined.needs_reading(case, memory, rival.record, doubt)
    if contested and not case.judge.reads_meaning:
        yield from _unstored_talk(case, memory)
    if step.sourcing and step.current and not step.sourcing.sources:
        summary = f"{cite(memory)} cites {cite(step.current[0].parent)}, which does not speak of the matter."
        yield undetermined.blind_spot(
            case, summary, "Find its real source, or have it confirmed.", memory, step.current[0].parent
        )
    elif step.sourcing and step.current:
        index = next(iter(step.sourcing.sources))
        source, question = step.candidates[index], (case.lookup, step.asked, step.sourcing, index)
        if step.sourcing.faithful is not Says.YES:
            ask = f"Does {memory.id} say something that its source {source.id} does not?"
            doubt = Doubt(
                ask=ask, if_yes=f"wrong source: {memory.id} is distorted", if_no="the hop holds", question=question
            )
            yield undetermined.needs_reading(case, memory, source, doubt)
        elif step.sourcing.confirmed is not Says.YES:
            ask = f"Does {memory.id} rest on the agent's own words alone, which nobody accepted?"
            doubt = Doubt(
                ask=ask, if_yes=f"wrong source: {memory.id} is ungrounded", if_no="the hop holds", question=question
            )
            yield undetermined.needs_reading(case, memory, source, doubt)


def _is_accounted_for(case: Case, later: Memory) -> bool:
    """The store shows what this memory replaced, so a change that words could not place was of that."""
    return not case.judge.reads_meaning and bool(case.evidence.superseded_by.get(later.id))


def _unstored_talk(case: Case, memory: Memory) -> Iterator[Finding]:
    """Later messages on the subject whose job failed or wrote nothing. That words see no correction is not enough."""
    if not case.evidence.jobs_by_input:
        return
    written = learned_at(case, memory)

    def is_later(message: Message) -> bool:
        later = surely_before(written, message.at) and case.is_past(message) and message.role != "assistant"
        return later and message.id in case.evidence.jobs_by_input and compatible(message.scope, memory.scope)

    for message in messages_like(case, memory.text, _LATER_MESSAGES, is_later):
        words = case.lookup.closest(memory.text, [message.text])[0].words
        if case.lookup.repeats(message.text, memory.text) or not any(map(str.isalpha, words)):
            continue
        for job in missing_settlement.jobs_taking(case, [message]):
            failed = missing_settlement.never_settled(case, job) or surely_before(case.moment, job.settled_at)
            if failed or (len(words) > 1 and missing_settlement.false_marker(case, job, message)):
                summary = f"{cite(message)} may correct {cite(memory)}, and its job {job.id} had stored nothing of it."
                yield undetermined.blind_spot(case, summary, undetermined.GIVE_EXPECTED, memory, message, job)
