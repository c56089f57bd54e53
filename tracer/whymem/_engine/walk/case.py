"""The state of one trace. It is fixed once it is set up, so walks and diagnoses are pure functions of it."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import wraps
from typing import Any, TypeVar

from msgspec import Struct

from whymem._engine.evidence.cache import RecordCache
from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.history import History, StateAt
from whymem._judge.judge import Judging
from whymem._judge.lookup import Lookup
from whymem._model.records import Answer, Memory, Recall, Record
from whymem._model.request import ReplayOptions
from whymem._model.times import surely_before

# Some stores stamp a call's messages just after the memories that were made from them.
STAMP_SLACK = timedelta(seconds=60)
SAME_TURN = timedelta(minutes=10)
SAME_SITTING = timedelta(hours=1)

Result = TypeVar("Result")


class Case(Struct, frozen=True, kw_only=True, eq=False):
    evidence: Evidence
    judge: Judging
    lookup: Lookup
    moment: datetime
    answer: Answer | None = None
    fragment: str | None = None
    """The part of the answer that the user pasted, if it was only a part."""
    question: str | None = None
    facts: tuple[str | Record, ...] = ()
    """The right facts, as text or as the records that the user named."""
    recalls: tuple[Recall, ...] = ()
    recall_hop: tuple[str, str] = ("recorded", "its recalls name it")
    """The basis and the evidence of the hop from the answer to its recalls."""
    lost_recalls: tuple[str, ...] = ()
    rejudged: bool = False
    """Whether the moment is another than the one at which the answer was given."""
    replay: ReplayOptions | None = None
    """The embedder that the user named, which can also check a stored vector."""
    skims: bool = False
    """Whether a memory's rivals are wanted only if words are sure of one. Such a case cannot show it to be intact."""
    nearby_only: bool = False
    """Whether a source is sought only in the thread that was going on. Such a case cannot show it to be at fault."""
    notes: tuple[str, ...] = ()
    blind_spots: tuple[str, ...] = ()
    memo: dict[object, Any] = {}

    @property
    def history(self) -> History:
        return self.evidence.history

    @property
    def cache(self) -> RecordCache:
        return self.evidence.cache

    def standing(self, memory: Memory) -> StateAt:
        return self.history.standing(memory, self.moment, self.recalls[-1] if self.recalls else None)

    def is_past(self, record: Record) -> bool:
        """Whether a record may have existed by the moment."""
        return not surely_before(self.moment, record.at)


def once_per_memory(walk: Callable[[Case, Memory], Result]) -> Callable[[Case, Memory], Result]:
    """Remember a walk's result for the length of a trace, for each text of each memory."""

    @wraps(walk)
    def remembered(case: Case, memory: Memory) -> Result:
        key = (walk, memory.id, memory.text)
        if key not in case.memo:
            case.memo[key] = walk(case, memory)
        result: Result = case.memo[key]
        return result

    return remembered
