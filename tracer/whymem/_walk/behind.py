"""The memory behind an answer: the best-ranked one that states what the answer asserts."""

from msgspec import Struct

from whymem._evidence.history import State
from whymem._match.claims import CLOSE, STATED, Claim, Match
from whymem._match.speech import asserted, declines
from whymem._match.text import Text
from whymem._records import Memory
from whymem._scopes import sees
from whymem._trace import Candidate
from whymem._walk.case import Case
from whymem._walk.recalls import Served

_SHORTLIST = 24
_QUOTED = 0.6


class Backer(Struct, frozen=True):
    """A memory that states some of what the answer asserts."""

    memory: Memory
    match: Match
    served: Served | None = None


def assertion(case: Case, answer: Text, expected: Text | None) -> Claim | None:
    """What the answer asserts beyond the question and the right fact. None if it asserts nothing."""
    if declines(answer, case.question):
        return None
    tokens = asserted(answer, case.question)
    if (
        expected
        and all(expected.whole.has(token) or token.light for token in tokens)
        and not (answer.denials or expected.denials)
    ):
        return None
    return Claim.of(case.matcher, answer, tokens=tokens, question=case.question, other=expected)


def find_backers(case: Case, claim: Claim, served: list[Served]) -> list[Backer]:
    """The memories that back the answer. The one behind it comes first."""
    if any(recall.hits is not None and not recall.replayed for recall in case.recalls):
        found = [
            Backer(each.memory, _match(case, claim, each.memory, served=True), each)
            for each in served
            if each.memory and each.hit.returned
        ]
    else:
        found = _in_scope(case, claim)
    found = [backer for backer in found if backer.match.score >= STATED]
    best = max((backer.match.score for backer in found), default=0.0)
    found.sort(key=lambda backer: backer.match.score < best - CLOSE)
    for backer in found[:2]:
        case.candidates.append(
            Candidate(
                role="behind",
                record=case.keep(backer.memory)[0],
                score=round(backer.match.score, 2),
                chosen=backer is found[0],
                words=backer.match.words,
                missing=backer.match.missing,
            )
        )
    return found


def _match(case: Case, claim: Claim, memory: Memory, *, served: bool) -> Match:
    """An answer may draw on several memories and wrap them in chat, so any solid part of it counts."""
    text = case.text(memory)
    whole = claim.match(text, at=memory.at, on_topic=served)
    if not whole.words:
        return whole
    matches = [whole]
    for part in claim.parts():
        if part.keys or len(part.words) > 1:
            found = part.match(text, at=memory.at, on_topic=served)
            matches.append(Match(found.score * 0.9, found.words, found.missing, found.topic))
    quoted = case.matcher.share(text, claim.text)
    if quoted >= _QUOTED and not any(token.is_value for token in claim.keys):
        matches.append(Match(quoted * 0.8, whole.words, whole.missing, whole.topic))
    return max(matches, key=lambda match: match.score)


def _in_scope(case: Case, claim: Claim) -> list[Backer]:
    """With no recall on record: the live memories that the filter sees, else a retired one that is still there."""
    memories, search = case.evidence.memories, case.evidence.identity.search

    def allowed(place: int) -> bool:
        return sees(search, memories[place].scope) and case.is_past(memories[place])

    live, ended = [], []
    for place in case.matcher.memories.shortlist(claim.query(), _SHORTLIST, allowed):
        memory = memories[place]
        state = case.standing(memory).state
        backer = Backer(memory, _match(case, claim, memory, served=False))
        if state is State.LIVE:
            live.append(backer)
        elif state in (State.RETIRED, State.EXPIRED) and not case.history.is_ghost(memory) and not case.rejudged:
            ended.append(backer)

    def strength(backer: Backer) -> tuple[float, float, bool]:
        return -backer.match.score, -backer.match.topic, not case.evidence.is_own(backer.memory)

    live.sort(key=strength)
    ended.sort(key=strength)
    return ended if ended and not (live and live[0].match.score >= max(STATED, ended[0].match.score - CLOSE)) else live
