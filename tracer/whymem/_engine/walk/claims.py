"""The claims of an answer, and the memory behind each: the best-ranked returned hit that states or orders it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import Relation
from whymem._engine.walk.case import Case
from whymem._engine.walk.hits import Served, delivered_by, has_few_hits, hit_of, served_by
from whymem._engine.walk.rivals import ask_rivals
from whymem._engine.walk.shortlist import WHOLE, distinct, in_time_order, memories_like, passage
from whymem._judge.lookup import sentences
from whymem._judge.questions import Claim, ClaimsQuestion, Reading, Readings, Says
from whymem._model.records import Answer, Memory, Message
from whymem._model.scopes import sees

_MOST_SENTENCES = 12
_OWN_TURNS = 4
_BEST_HITS = 2


class Backer(Struct, frozen=True):
    """A memory that states or orders a claim."""

    memory: Memory
    reading: Reading = Reading(Says.YES)
    served: Served | None = None
    index: int = 0
    """Its place among the judge's candidates."""


class WalkedClaim(Struct, frozen=True):
    """A claim, with the records in the place of the judge's candidates."""

    text: str
    backers: tuple[Backer, ...] = ()
    """The memory behind it comes first."""
    against: tuple[Backer, ...] = ()
    """The memories that contradict it, and should have been heeded."""
    said_here: Message | None = None
    """The turn of the answer's own thread that states it."""
    about_asker: Says = Says.NO
    asked: tuple[ClaimsQuestion, tuple[Claim, ...], int] | None = None
    """The question, the judge's whole answer and this claim's place in it, for a person to change."""

    @property
    def behind(self) -> Backer | None:
        return self.backers[0] if self.backers else None


def walk_claims(case: Case, answer: Answer, text: str) -> list[WalkedClaim]:
    if not text.strip():
        return []
    records: list[Memory | Message] = [*in_time_order(possible_backers(case, text)), *_own_turns(case, answer)]
    asked = ClaimsQuestion(text, case.question, tuple(passage(case, record, text) for record in records))
    claims = case.judge.claims(case.lookup, asked)
    read = case.judge.was_read(asked)
    walked = [
        replace(resolve_claim(case, claim, records, read=read), asked=(asked, claims, number))
        for number, claim in enumerate(claims)
    ]
    unseen = () if read else _unheeded_rules(case, walked, records)
    return [
        claim if claim.behind or claim.against or claim.said_here else replace(claim, against=unseen)
        for claim in walked
    ]


def _unheeded_rules(case: Case, claims: list[WalkedClaim], records: Sequence[Memory | Message]) -> tuple[Backer, ...]:
    """The restrictions that the search ranked first, and that no claim shows a trace of.

    The store's own search puts them on the subject. Words cannot tell whether a claim without a memory obeys them.
    """
    used = {backer.memory.id for claim in claims for backer in claim.backers}
    hits = served_by(case)
    best = [
        *[served for served in hits if served.hit.returned][:_BEST_HITS],
        *[served for served in hits if not served.hit.returned][:1],
    ]
    return tuple(
        Backer(memory, Reading(Says.UNSURE), served, records.index(memory))
        for served in (best if used else ())
        if (memory := served.memory) in records and memory and memory.id not in used
        if case.evidence.is_own(memory)
        and case.standing(memory).state is State.LIVE
        and case.lookup.is_restriction(memory.text)
    )


def possible_backers(case: Case, text: str) -> list[Memory]:
    """Every delivered hit, or of very many the likeliest, and the memories most like each sentence."""
    queries = sentences(text)[:_MOST_SENTENCES] or [text]
    hits = distinct(served.memory for served in delivered_by(case) if served.memory)
    if len(hits) > WHOLE:
        texts = [memory.text for memory in hits]
        likeliest = (found for query in queries for found in case.lookup.closest(query, texts)[:4] if found.words)
        hits = [*hits[:5], *(hits[found.index] for found in likeliest)]

    def allowed(memory: Memory) -> bool:
        visible = sees(case.evidence.identity.search, memory.scope) or case.evidence.is_own(memory)
        return visible and case.is_past(memory)

    limit = 2 if _hits_decide(case) else max(4, 12 // len(queries))
    # What the search should have found may share more with the question than with the answer.
    others = (
        memories_like(case, query, 3, allowed)
        for query in filter(None, (f"{text}\n{case.question or ''}", case.question))
    )
    likeliest_stored = (memories_like(case, query, limit, allowed, whole=WHOLE) for query in queries)
    return distinct([*hits, *(memory for found in (*likeliest_stored, *others) for memory in found)])


def resolve_claim(case: Case, claim: Claim, records: Sequence[Memory | Message], *, read: bool) -> WalkedClaim:
    """`read`: a model or a person gave the claim, so what they did not name does not go against it."""

    def memories(readings: Readings) -> list[Backer]:
        found = ((index, records[index], reading) for index, reading in readings.items() if reading.says is not Says.NO)
        return [
            Backer(record, reading, hit_of(case, record), index)
            for index, record, reading in found
            if isinstance(record, Memory)
        ]

    backers = (
        _delivered(case, memories(claim.backers)) if _hits_decide(case) else _in_scope(case, memories(claim.backers))
    )
    stating = [records[index] for index, reading in claim.backers.items() if reading.likely]
    contrary = claim.contradictions if read else claim.contradictions | _withheld(case, claim, records)
    against = (
        rival
        for rival in memories(contrary)
        if case.evidence.is_own(rival.memory) and _still_binds(case, rival.memory, stating)
    )
    turns = [record for record in stating if isinstance(record, Message)]
    own = _own_turns(case, case.answer) if turns else []
    said_here = next((turn for turn in turns if turn in own), None)
    return WalkedClaim(claim.text, tuple(backers), tuple(against), said_here, claim.about_asker)


def _still_binds(case: Case, memory: Memory, stating: Sequence[Memory | Message]) -> bool:
    """Whether a memory is live, or was retired in favour of one on another matter. `stating` have the claim."""
    state = case.standing(memory).state
    successor = case.history.successor(memory) if state is State.RETIRED else None
    if successor is None:
        return state is State.LIVE
    # One word in common is all that words may see of a proper replacement.
    same_matter = not case.judge.reads_meaning and case.lookup.closest(memory.text, [successor.text])[0].words
    if same_matter or any(record.id == successor.id for record in stating):
        return False
    return not any(rival.reading.likely or rival.reading.repeats for rival in ask_rivals(case, memory, [successor]))


def _withheld(case: Case, claim: Claim, records: Sequence[Memory | Message]) -> Readings:
    """Memories on the claim's subject that the search could not return.

    That words see no contradiction is not enough.
    """
    readings = {}
    for index, record in enumerate(records if _hits_decide(case) else ()):
        if isinstance(record, Memory) and index not in claim.contradictions:
            hidden = record.searchable is False or case.evidence.relation(record) is Relation.SECOND
            hidden = hidden and not hit_of(case, record) and not case.lookup.repeats(record.text, claim.text)
            if hidden and len(words := case.lookup.closest(claim.text, [record.text])[0].words) > 1:
                readings[index] = Reading(Says.UNSURE, words)
    return readings


def _hits_decide(case: Case) -> bool:
    return any(recall.hits is not None and not recall.replayed for recall in case.recalls)


def _delivered(case: Case, backers: list[Backer]) -> list[Backer]:
    ranks = {backer.memory.id: backer.served.rank for backer in backers if backer.served and backer.served.hit.returned}
    # A memory and the part of it that was returned share an id, so `ranks` cannot tell them apart.
    returned = [backer for backer in backers if backer.served and backer.served.hit.returned]
    if likely := [backer for backer in returned if backer.reading.likely]:
        return sorted(likely, key=lambda backer: (not backer.reading.sure, ranks[backer.memory.id]))
    return returned[:1] if has_few_hits(case) else []


def _in_scope(case: Case, backers: list[Backer]) -> list[Backer]:
    """With no recall on record: the live memories that the filter sees, else a retired one that is still stored."""
    live, ended = [], []
    for backer in backers:
        memory, state = backer.memory, case.standing(backer.memory).state
        if not backer.reading.likely or not sees(case.evidence.identity.search, memory.scope):
            continue
        if state is State.LIVE:
            live.append(Backer(memory, backer.reading))
        elif state in (State.RETIRED, State.EXPIRED) and not case.history.is_audit_only(memory) and not case.rejudged:
            ended.append(Backer(memory, backer.reading))
    live.sort(key=lambda backer: (not backer.reading.sure, not case.evidence.is_own(backer.memory)))
    return ended if ended and not (live and live[0].reading.sure >= ended[0].reading.sure) else live


def _own_turns(case: Case, answer: Answer | None) -> list[Message]:
    """What others said in the answer's own thread, which needs no memory."""
    turns = case.evidence.turns_of(answer.thread) if answer and answer.thread else []
    spoken = [turn for turn in turns if turn.role != "assistant" and case.is_past(turn) and turn.text != case.question]
    if answer is None or len(spoken) <= _OWN_TURNS:
        return spoken
    closest = case.lookup.closest(answer.text, [turn.text for turn in spoken])[:_OWN_TURNS]
    return [spoken[index] for index in sorted(found.index for found in closest)]
