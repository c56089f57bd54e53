"""The forward walk: how far the right fact got, from being said to being delivered."""

from collections.abc import Sequence
from enum import IntEnum
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.history import State, StateAt
from whymem._engine.evidence.identity import Relation
from whymem._engine.walk.case import Case
from whymem._engine.walk.claims import WalkedClaim, possible_backers, resolve_claim
from whymem._engine.walk.hits import FEW_HITS, Served, hit_of, served_by
from whymem._engine.walk.shortlist import in_time_order, listed, passage
from whymem._engine.walk.twins import twin_of
from whymem._judge.questions import HoldersQuestion, Part, Reading, Says
from whymem._model.records import Entity, Memory, Message, Record

_MEMORIES = 14
_MESSAGES = 8
_HITS = 5


class Reach(IntEnum):
    NOWHERE = 0
    UNSETTLED = 1
    SECOND_IDENTITY = 2
    LIVE = 3
    DELIVERED = 4


class Holder(Struct, frozen=True):
    """A memory that holds, held or was meant to hold the right fact."""

    memory: Memory
    reading: Reading
    standing: StateAt
    second: bool = False
    """Whether it sits under a second identity."""
    twin: tuple[Entity, Entity] | None = None
    """The entity that it hangs on, and the one that the recall was about."""
    served: Served | None = None
    past_cut: bool = False
    """Whether its hit was returned in part, and the fact is in the rest."""

    @property
    def delivered(self) -> bool:
        return self.served is not None and self.served.hit.returned and not self.past_cut

    @property
    def reach(self) -> Reach:
        if self.delivered:
            return Reach.DELIVERED
        if self.standing.state is State.LIVE:
            return Reach.SECOND_IDENTITY if self.second else Reach.LIVE
        return Reach.NOWHERE if self.standing.state is State.LATE else Reach.UNSETTLED


class Said(Struct, frozen=True):
    message: Message
    reading: Reading


class ForwardResult(Struct, frozen=True):
    """What became of the right fact, or of the part of it that got least far."""

    fact: str
    holders: tuple[Holder, ...]
    said: tuple[Said, ...] = ()
    pinned: bool = False
    """Whether the user named the memory that holds it."""
    passed_over: tuple[Holder, ...] = ()
    """The memories that fell short of holding it, best first."""
    part: str | None = None
    others: tuple["ForwardResult", ...] = ()
    """The fact's other parts."""

    def holder(self, *states: State, second: bool = False) -> Holder | None:
        return next((held for held in self.holders if held.standing.state in states and held.second == second), None)

    @property
    def delivered(self) -> Holder | None:
        return next((holder for holder in self.holders if holder.delivered), None)

    @property
    def live(self) -> Holder | None:
        return self.holder(State.LIVE)

    @property
    def reach(self) -> Reach:
        return max((holder.reach for holder in self.holders), default=Reach.NOWHERE) or Reach(bool(self.said))

    @property
    def close_call(self) -> bool:
        """Whether the fact would have got more or less far, had an unsure reading gone the other way."""
        sure = [holder.reach for holder in self.holders if holder.reading.sure]
        least = max([*sure, Reach(any(said.reading.sure for said in self.said))])
        most = max([self.reach, *(holder.reach for holder in self.passed_over if not holder.reading.sure)])
        # What was said unsurely and is in no memory is still in no memory.
        doubted = max(least, Reach.UNSETTLED) != max(most, Reach.UNSETTLED)
        return doubted or (
            self.reach is Reach.DELIVERED and any(other.close_call or not other.reach for other in self.others)
        )


def follow(
    case: Case, fact: str, wrong: str, pinned: Record | None = None, *, wrong_memory: Memory | None = None
) -> tuple[WalkedClaim | None, ForwardResult] | None:
    """The claim of the `wrong` text that the fact corrects, and how far the fact got. None if the text states it."""
    memories = [*_memories(case, fact, wrong), *filter(None, [wrong_memory])]
    messages = [pinned] if isinstance(pinned, Message) else _messages(case, fact, wrong)
    if isinstance(pinned, Message):
        memories += case.evidence.children.get(pinned.id, ())
    # Of a hit that was returned in part, the judge also reads that part alone.
    hits = (hit_of(case, memory) for memory in memories)
    cut = {hit.memory.id: replace(hit.memory, text=hit.part) for hit in hits if hit and hit.memory and hit.part}
    records: list[Memory | Message] = [*in_time_order([*memories, *cut.values()]), *in_time_order(messages)]
    asked = HoldersQuestion(fact, wrong, case.question, tuple(passage(case, record, fact) for record in records))
    holding = case.judge.holders(case.lookup, asked)
    if not holding.parts:
        return None
    claim = (
        resolve_claim(case, holding.corrects, records, read=case.judge.was_read(asked)) if holding.corrects else None
    )
    behind = [wrong_memory] if wrong_memory else [backer.memory for backer in claim.backers] if claim else []
    parts = [_follow_part(case, fact, part, records, cut) for part in holding.parts]
    if isinstance(pinned, Memory):
        past_cut = any(held.past_cut and held.memory.id == pinned.id for part in parts for held in part.holders)
        holder = replace(holder_of(case, pinned, Reading(Says.YES)), past_cut=past_cut)
        return claim, ForwardResult(fact, (holder,), parts[0].said, pinned=True)
    if isinstance(pinned, Message):
        parts = [_said_in(case, part, pinned, behind) for part in parts]
    # A part that is nowhere at all is more likely the user's own wording than a lost fact.
    least = min((part for part in parts if part.reach), key=lambda part: part.reach, default=parts[0])
    others = tuple(part for part in parts if part is not least)
    return claim, replace(least, others=others, part=least.part if others else None)


def holder_of(case: Case, memory: Memory, reading: Reading) -> Holder:
    twin = twin_of(case, memory)
    second = twin is not None or case.evidence.relation(memory) is Relation.SECOND
    return Holder(memory, reading, case.standing(memory), second, twin, hit_of(case, memory))


def _follow_part(
    case: Case, fact: str, part: Part, records: Sequence[Memory | Message], cut: dict[str, Memory]
) -> ForwardResult:
    holders: list[Holder] = []
    passed_over: list[Holder] = []
    said = []
    in_cut = {records[index].id: reading for index, reading in part.holders.items() if records[index] in cut.values()}
    for index, reading in part.holders.items():
        record = records[index]
        if isinstance(record, Message):
            if reading.likely:
                said.append(Said(record, reading))
        elif case.evidence.is_own(record) and record not in cut.values():
            holder = holder_of(case, record, reading)
            if holder.served and holder.served.part:
                returned = in_cut.get(record.id, Reading(Says.NO))
                holder = replace(holder, past_cut=not returned.likely or returned.sure < reading.sure)
            (holders if reading.likely else passed_over).append(holder)
    return ForwardResult(fact, tuple(holders), tuple(said), passed_over=tuple(passed_over), part=part.text)


def _said_in(case: Case, result: ForwardResult, message: Message, behind: list[Memory]) -> ForwardResult:
    """A memory that cites the message and shares no word with it has kept it in other words."""
    citing = (child for child in case.evidence.children.get(message.id, ()) if child not in behind)
    reworded = (child for child in citing if not case.lookup.closest(child.text, [message.text])[0].words)
    unsure = tuple(holder_of(case, child, Reading(Says.UNSURE, leans_yes=True)) for child in reworded)
    return replace(result, said=(Said(message, Reading(Says.YES)),), holders=result.holders or unsure)


def _memories(case: Case, fact: str, wrong: str) -> list[Memory]:
    hits = [served.memory for served in served_by(case) if served.memory]
    if len(hits) > FEW_HITS:
        texts = [memory.text for memory in hits]
        closest = (case.lookup.closest(query, texts)[:_HITS] for query in (fact, f"{fact}\n{case.question or ''}"))
        hits = [hits[found.index] for ranking in closest for found in ranking if found.words]
    search = partial(case.lookup.for_fact, "memory", fact, wrong, case.question, _MEMORIES)
    backers = possible_backers(case, wrong) if case.answer else []
    return [*hits, *backers, *listed(case.evidence.memories, search, case.evidence.is_own)]


def _messages(case: Case, fact: str, wrong: str) -> list[Message]:
    this_turn = (case.answer.text, case.answer.question) if case.answer else ()

    def allowed(message: Message) -> bool:
        return case.evidence.is_own(message) and case.is_past(message) and message.text not in this_turn

    search = partial(case.lookup.for_fact, "message", fact, wrong, case.question, _MESSAGES)
    found = listed(case.evidence.messages, search, allowed, until=case.moment)
    # "The 14th, I think" has none of the fact's words, and the question before it does.
    replies = (reply for message in found[:4] for reply in case.evidence.neighbours(message)[1])
    return [*found, *(reply for reply in replies if reply.role != "assistant" and allowed(reply))]
