"""The recalls behind an answer, and the memory that each hit stands for."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.case import SAME_TURN, Case
from whymem._judge.lookup import Lookup
from whymem._model.memo import memoized
from whymem._model.records import Answer, Hit, Memory, Recall, Scope
from whymem._model.times import surely_before

FEW_HITS = 10
"""Among this few hits, being returned shows that a memory is on the topic."""

_JUST_BEFORE = timedelta(seconds=30)
_EMPTY_STATUSES = frozenset({"noknownsupport", "nosupport", "unknownbecausedegraded", "degraded", "error"})


class Served(Struct, frozen=True):
    """One hit, joined to its memory."""

    recall: Recall
    rank: int
    hit: Hit
    memory: Memory | None
    """The memory with the text that was served. None if the log gives neither a known id nor a text."""
    stored: bool
    """Whether the store knows this memory, if only from audit rows."""
    by_text: bool = False

    @property
    def part(self) -> str | None:
        """The text that was returned, if it is only a part of the memory's."""
        text = (self.hit.text or "").strip(".… \n")
        whole = self.memory.text.strip(".… \n") if self.memory else ""
        return text if self.hit.returned and text and text != whole and text in whole else None


def offered_nothing(recall: Recall) -> bool:
    """Whether a recall's own status says that it had nothing to offer."""
    return "".join(filter(str.isalpha, (recall.status or "").lower())) in _EMPTY_STATUSES


def returned_count(recall: Recall) -> int | None:
    """How many results came back, if the log says."""
    if recall.hits is not None:
        return sum(hit.returned for hit in recall.hits)
    if recall.returned is not None:
        return recall.returned
    under = recall.top_score is not None and recall.cutoff is not None and fails_cutoff(recall, recall.top_score)
    return 0 if under or recall.candidates == 0 or offered_nothing(recall) else None


def fails_cutoff(recall: Recall, score: float) -> bool:
    if recall.cutoff is None:
        return False
    return score > recall.cutoff if recall.score_kind == "distance" else score < recall.cutoff


def recall_for(
    answer: Answer,
    question: str | None,
    recalls: Sequence[Recall],
    scope: Scope,
    until: datetime | None,
    lookup: Lookup,
) -> Recall | None:
    """The recall that an answer does not name: the latest that asked its question, or that ran just before it."""
    fitting = [
        recall
        for recall in recalls
        if compatible(recall.scope, scope)
        and not surely_before(until, recall.at)
        and not (answer.at and recall.at and answer.at - recall.at > SAME_TURN)
    ]
    fitting.sort(key=lambda recall: (recall.at is not None, recall.at, recall.seq or 0), reverse=True)
    for fits in (lookup.is_verbatim, lookup.is_query_for):
        if found := next(
            (recall for recall in fitting if question and recall.query and fits(recall.query, question)), None
        ):
            return found
    return next(
        (recall for recall in fitting if answer.at and recall.at and answer.at - recall.at <= _JUST_BEFORE), None
    )


@memoized
def served_by(case: Case) -> list[Served]:
    """Every hit of the case's recalls, best first."""
    case.cache.prefetch(hit.memory for recall in case.recalls for hit in recall.hits or () if hit.memory)
    hits = ((recall, rank, hit) for recall in case.recalls for rank, hit in enumerate(recall.hits or (), 1))
    return sorted((join_hit(case, *entry) for entry in hits), key=lambda served: served.rank)


def delivered_by(case: Case) -> list[Served]:
    return [served for served in served_by(case) if served.hit.returned]


def has_few_hits(case: Case) -> bool:
    """Whether a logged search chose so few hits that each must be on the topic."""
    return len(delivered_by(case)) <= FEW_HITS and not any(recall.replayed or recall.loaded for recall in case.recalls)


def hit_of(case: Case, memory: Memory) -> Served | None:
    """The hit that gave this very text of a memory. One that was returned comes first, whole before cut."""
    hits = (
        hit for hit in served_by(case) if hit.memory and (hit.memory.id, hit.memory.text) == (memory.id, memory.text)
    )
    return min(hits, key=lambda served: (not served.hit.returned, served.part is not None), default=None)


def hits_are_known(case: Case) -> bool:
    """Whether the log shows all that the agent was given."""
    returned = delivered_by(case)
    unnamed = any(served.memory is None and served.hit.memory is None for served in returned)
    unreadable = unnamed or (bool(returned) and all(served.memory is None for served in returned))
    logged = all(recall.hits is not None or returned_count(recall) == 0 for recall in case.recalls)
    return bool(case.recalls) and logged and not unreadable


def join_hit(case: Case, recall: Recall, rank: int, hit: Hit) -> Served:
    """The memory that a hit stands for at the case's moment: by its id, else by its text."""
    known = [record for record in case.cache.all(hit.memory, "memory") if isinstance(record, Memory)]
    known.sort(key=lambda memory: (not case.evidence.is_own(memory), memory.text != hit.text))
    if memory := known[0] if known else case.history.memory(hit.memory):
        memory = case.history.as_of(memory, case.moment)
        # The log's own copy is what the agent saw, unless it is only the memory cut short or wrapped.
        if hit.text and hit.text.rstrip(".… ") not in memory.text and memory.text not in hit.text:
            memory = replace(memory, text=hit.text)
        return Served(recall, rank, hit, memory, stored=True)
    if hit.text and (found := memories_with_text(case, hit.text)):
        memory = min(found, key=lambda other: (other.text != hit.text, case.standing(other).state is not State.LIVE))
        return Served(recall, rank, hit, memory, stored=True, by_text=True)
    stand_in = Memory(id=hit.memory or f"{recall.id}:{rank}", text=hit.text) if hit.text else None
    return Served(recall, rank, hit, stand_in, stored=False)


def memories_with_text(case: Case, text: str) -> list[Memory]:
    """The memories that a hit with this text and no known id could be."""
    found = (case.evidence.memories[index] for index in case.lookup.like("memory", text, 8))
    return [memory for memory in found if case.lookup.is_verbatim(text, memory.text)]
