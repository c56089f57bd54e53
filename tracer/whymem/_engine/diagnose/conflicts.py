"""A memory against what contradicts it. Who holds the other side, and where, decides the class."""

from whymem._engine.diagnose import failed_join, missing_settlement, silent_conflict, wrong_source
from whymem._engine.diagnose.finding import Findings, close_call, first
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Relation, compatible
from whymem._engine.walk.backward import Chain, judge_step
from whymem._engine.walk.case import Case
from whymem._engine.walk.claims import Backer, WalkedClaim
from whymem._engine.walk.forward import ForwardResult, Holder, Reach, Said, follow, holder_of
from whymem._engine.walk.rivals import Rival, are_kin, ask_rivals, learned_at, rivals_of, said_together
from whymem._engine.walk.shortlist import in_time_order, is_rule
from whymem._judge.lookup import sentences
from whymem._judge.questions import Distortion, Reading, Says
from whymem._model.records import Memory, Message, Record, time_key
from whymem._model.times import surely_before
from whymem._model.trace import Finding

_MOST_BACKERS = 3
_MOST_HOLDERS = 4
_MOST_RIVALS = 3


def with_holder(case: Case, claim: WalkedClaim, chain: Chain | None, forward: ForwardResult) -> Finding | None:
    """The memory behind the claim contradicts a live one that holds the right fact, or overwrote it."""
    for backer in claim.backers[:_MOST_BACKERS]:
        if found := missing_settlement.unheeded_delete(case, backer.memory):
            return found
        for part in (forward, *forward.others):
            for holder in part.holders if part.reach is Reach.UNSETTLED else ():
                if _took_over(case, backer.memory, holder) and not _is_beside(
                    case, backer.memory, holder, claim, forward
                ):
                    return silent_conflict.overwritten(case, backer.memory, holder.memory, holder.standing.row)
        for rival, holder in _against_holders(case, backer.memory, claim, forward):
            if rival.reading.likely and (found := _name_conflict(case, backer, chain, holder.memory, rival.reading)):
                return close_call(found, not (rival.reading.sure and backer.reading.sure and holder.reading.sure))
    if chain and any(holder.memory.id in chain.ids - {chain.head.id} for holder in forward.holders):
        return first(wrong_source.distorted(case, step, known_wrong=True) for step in chain.steps)
    return None


def in_doubt(case: Case, claim: WalkedClaim | None, forward: ForwardResult) -> bool:
    """Whether the judge could not rule such a conflict out."""
    pairs = _against_holders(case, claim.behind.memory, claim, forward) if claim and claim.behind else []
    return any(not rival.reading.sure for rival, _ in pairs)


def _against_holders(
    case: Case, memory: Memory, claim: WalkedClaim, forward: ForwardResult
) -> list[tuple[Rival, Holder]]:
    standing = case.standing(memory)
    if not case.evidence.is_own(memory) or not (standing.state is State.LIVE or standing.doubt):
        return []
    holders = {
        holder.memory.id: holder
        for part in (forward, *forward.others)
        for holder in part.holders[:_MOST_HOLDERS]
        if holder.standing.state is State.LIVE
        and not holder.second
        and holder.memory.id != memory.id
        and compatible(memory.scope, holder.memory.scope)
    }
    rivals = ask_rivals(
        case, memory, in_time_order(holder.memory for holder in holders.values()), forward.fact, claim.text
    )
    by_id = {rival.record.id: rival for rival in rivals}
    pairs = [(by_id[key], holder) for key, holder in holders.items() if key in by_id]
    return sorted(pairs, key=lambda pair: not (pair[0].reading.sure and pair[1].reading.sure))


def _took_over(case: Case, memory: Memory, holder: Holder) -> bool:
    standing = holder.standing
    if standing.state is State.REPLACED:
        return holder.memory.id == memory.id
    successor = case.history.successor(holder.memory)
    logged = standing.row is not None and standing.row.action == "supersede" and standing.row.after == memory.text
    return standing.state is State.RETIRED and (logged or (successor is not None and successor.id == memory.id))


def _is_beside(case: Case, memory: Memory, holder: Holder, claim: WalkedClaim, forward: ForwardResult) -> bool:
    """Whether a memory took the place of another that it does not contradict."""
    if holder.memory.id == memory.id:
        return False
    rivals = ask_rivals(case, memory, [holder.memory], forward.fact, claim.text)
    return not any(rival.reading.likely for rival in rivals)


def _name_conflict(case: Case, backer: Backer, chain: Chain | None, right: Memory, reading: Reading) -> Finding | None:
    memory = backer.memory
    if are_kin(case, memory, right):
        how = Distortion("value" if reading.words and reading.against else "other", 0, reading.against, reading.words)
        return wrong_source.misstated(case, memory, right, how) if chain and right.id in chain.ids else None
    if said_together(case, memory, right) and not wrong_source.distorted(
        case, judge_step(case, memory), known_wrong=True
    ):
        return None
    if case.standing(memory).state is State.RETIRED:
        return wrong_source.retired_but_served(case, backer, in_doubt=True)
    others = [right, *(other for other, _ in _contradicting(case, memory))] if is_rule(memory) else []
    drift = first(silent_conflict.drift(case, memory, other) for other in others)
    return drift or silent_conflict.both_live(case, memory, right, reading.against, reading.words, known_wrong=True)


def _contradicting(case: Case, memory: Memory) -> list[tuple[Memory, Reading]]:
    rivals = (rival for rival in rivals_of(case, memory) if rival.reading.says is Says.YES)
    return [(rival.record, rival.reading) for rival in rivals if isinstance(rival.record, Memory)]


def with_rivals(case: Case, memory: Memory, chain: Chain) -> Findings:
    """With no right fact given: a contrary memory, one under a second identity, or a correction."""
    rivals = [(other, reading) for other, reading in _contradicting(case, memory) if other.id not in chain.ids]
    same = [(other, reading) for other, reading in rivals if case.evidence.relation(other) is Relation.SAME]
    yield from (silent_conflict.drift(case, memory, other) for other, _ in same)
    for rival in rivals_of(case, memory) if is_rule(memory) else ():
        # The counts show that a newer rule is rising against an old one, so a likely reading is enough.
        if (
            rival.reading.leans_yes
            and isinstance(other := rival.record, Memory)
            and other.reinforced
            and other.id not in chain.ids
        ):
            yield close_call(silent_conflict.drift(case, memory, other))
    for other, reading in same[:_MOST_RIVALS]:
        if silent_conflict.drift(case, memory, other):
            continue
        if other.at is not None and time_key(other) < time_key(memory):
            yield silent_conflict.both_live(case, other, memory, reading.words, reading.against, known_wrong=False)
        else:
            found = silent_conflict.both_live(case, memory, other, reading.against, reading.words, known_wrong=False)
            # Undated lines of notes and personas are long and many, so words meet there by chance.
            undated = memory.at is None and other.at is None and case.judge.by_words
            yield close_call(found, undated and case.lookup.share_little(memory.text, other.text))
    second = [pair for pair in rivals if pair not in same and surely_before(memory.at, pair[0].at)]
    for other, reading in second[:1]:
        yield failed_join.split_identity(case, holder_of(case, other, reading))
    if not (same or second):
        sure = (rival for rival in later_talk(case, memory, chain) if _may_accuse(case, memory, rival.record))
        yield first(_uncaught(case, memory, rival) for rival in sure)


def _may_accuse(case: Case, memory: Memory, message: Record) -> bool:
    """A message of unknown order, or that may be another person's, is left to a reader."""
    return surely_before(learned_at(case, memory), message.at) and bool(message.scope or not memory.scope)


def later_talk(case: Case, memory: Memory, chain: Chain) -> list[Rival]:
    """The messages that may take a memory back, latest first, since the last one that said it again."""
    talk = [
        rival
        for rival in rivals_of(case, memory)
        if isinstance(rival.record, Message)
        and rival.record.id not in chain.source_ids
        and (not rival.reading.repeats or _may_accuse(case, memory, rival.record))
    ]
    talk.sort(key=lambda rival: time_key(rival.record), reverse=True)
    return talk[: next((index for index, rival in enumerate(talk) if rival.reading.repeats), len(talk))]


def _uncaught(case: Case, memory: Memory, rival: Rival) -> Finding | None:
    """The memory was taken back, and is still live. What became of the correction?"""
    message, reading = rival.record, rival.reading
    assert isinstance(message, Message)
    if reading.says is not Says.YES:
        # Whatever it means, a message on the subject whose job never settled did not reach the store.
        shared = () if reading.sure else case.lookup.closest(memory.text, [message.text])[0].words
        on_subject = reading.likely or sum(map(str.isalpha, shared)) > 1
        jobs = missing_settlement.jobs_taking(case, [message]) if on_subject else []
        return close_call(first(missing_settlement.never_settled(case, job, message, memory) for job in jobs))
    parts = sentences(message.text) or [message.text]
    fact = parts[case.lookup.closest(" ".join(reading.words) or memory.text, parts)[0].index]
    followed = follow(case, fact, memory.text, message, wrong_memory=memory)
    holders = followed[1].holders if followed else ()
    others = ForwardResult(
        fact, tuple(held for held in holders if held.memory.id != memory.id), (Said(message, reading),)
    )
    if others.live:
        # The memory that was made from it may say more plainly what changed, and leave that in doubt.
        readings = [found.reading for found in rivals_of(case, memory) if found.record.id == others.live.memory.id]
        if any(not (own.sure or own.likely) for own in readings):
            return None
        return silent_conflict.both_live(case, memory, others.live.memory, reading.against, (), known_wrong=False)
    if second := others.holder(State.LIVE, second=True):
        return failed_join.split_identity(case, second)
    found = missing_settlement.unsettled(case, others, memory)
    return found if found.culprit else None
