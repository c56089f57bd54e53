"""Judging live memories one step back and against their rivals, with the questions that a trace of each asks."""

from msgspec import Struct
from msgspec.structs import replace

from whymem._audit.context import GroupContext
from whymem._audit.model import AuditFinding
from whymem._engine.diagnose import intact, precedence
from whymem._engine.walk.backward import Chain, judge_step, walk_back
from whymem._engine.walk.case import Case
from whymem._engine.walk.origins import Origins, find_origins, is_derived
from whymem._engine.walk.rivals import rivals_of
from whymem._judge.questions import RivalsQuestion, Says
from whymem._model.records import Memory
from whymem._model.request import Request
from whymem._model.trace import Finding

MANY = 500
"""From so many memories on, an audit takes its short cuts."""
CONTENT = "content"
_BATCH = 16
_BY_UNSURE_RIVAL = ("drift", "never_settled")


class Examined(Struct, frozen=True):
    presumed: Origins
    """The sources that pointers or the shortlist give. `origins` has those that the judge chose."""
    origins: Origins
    faults: list[Finding]
    doubts: list[AuditFinding]
    copied: str | None
    """The older live memory that this one is a near duplicate of."""

    def without_unsure_rivals(self) -> "Examined":
        """What is left is the same whether it was skimmed or not."""
        faults = [fault for fault in self.faults if not (fault.close_call and fault.cause in _BY_UNSURE_RIVAL)]
        return replace(self, faults=faults, doubts=[doubt for doubt in self.doubts if doubt.check != CONTENT])


def batches(context: GroupContext) -> list[list[Memory]]:
    live = list(context.live.values())
    return [live[start : start + _BATCH] for start in range(0, len(live), _BATCH)]


def examine(context: GroupContext, batch: list[Memory], *, skims: bool) -> list[Examined]:
    """Each stage is run on the whole batch. That is a little faster, as its code stays in the cache."""
    cases = {memory.id: context.case(memory) for memory in batch}
    unpointed = (memory for memory in batch if not (memory.sources or is_derived(memory)))
    nearby = [(context.slices.nearby(cases[memory.id]), memory) for memory in unpointed if len(context.live) >= MANY]
    # What is true to what the user had just said needs no search of older talk.
    nearby = [(case, memory) for case, memory in nearby if _was_just_said(case, memory)]
    cases |= {memory.id: case for case, memory in nearby if _is_faithful(case, memory)}
    work = [(replace(cases[memory.id], skims=skims), memory) for memory in batch]
    for stage in (find_origins, judge_step, rivals_of):
        for case, memory in work:
            stage(case, memory)
    return [_examined(context, case, memory) for case, memory in work]


def _was_just_said(nearby: Case, memory: Memory) -> bool:
    links = find_origins(nearby, memory).current
    return len(links) == 1 and links[0].support.most and getattr(links[0].parent, "role", None) == "user"


def _is_faithful(case: Case, memory: Memory) -> bool:
    sourcing = judge_step(case, memory).sourcing
    return sourcing is not None and sourcing.faithful is sourcing.confirmed is Says.YES


def _examined(context: GroupContext, case: Case, memory: Memory) -> Examined:
    step = judge_step(case, memory)
    chain = Chain((step,))
    faults = list(filter(None, precedence.step_faults(case, step, chain)))
    doubts = list(intact.step_doubts(case, step, chain))
    # The rest of a chain can only excuse a fault, so it is walked only when there is one.
    if (faults or doubts) and any(isinstance(link.parent, Memory) for link in step.origins.links):
        chain = walk_back(case, memory, judged=False)
        faults = list(filter(None, precedence.step_faults(case, step, chain)))
        doubts = list(intact.step_doubts(case, step, chain))
    unsure = []
    # As in a trace, a doubt matters only where no fault is certain.
    for doubt in doubts if all(fault.close_call for fault in faults) else ():
        of_rival = doubt.doubt is not None and isinstance(doubt.doubt.question[1], RivalsQuestion)
        check = CONTENT if of_rival else "chains"
        unsure.append(AuditFinding.of(replace(doubt, close_call=True), memory, Request(artifact=memory.id), check))
    places, place, memories = context.places, context.places[memory.id], case.evidence.memories
    copy = case.lookup.duplicate_of(memory.text, lambda other: places.get(memories[other].id, place) < place)
    copied = None if copy is None else memories[copy].id
    return Examined(find_origins(case, memory), step.origins, faults, unsure, copied)
