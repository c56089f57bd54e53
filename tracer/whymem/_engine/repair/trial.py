"""Trying a plan: the same request is traced, as of now, on a copy of the evidence before the steps and after them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from whymem._engine.diagnose.artifacts import Diagnosis, diagnose
from whymem._engine.evidence.slices import Slices
from whymem._engine.evidence.source import Source
from whymem._engine.regression import is_over
from whymem._engine.repair.plan import Plan
from whymem._engine.repair.search import SearchChange, searched_again
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import Reach
from whymem._engine.walk.setup import open_case
from whymem._engine.walk.shortlist import memories_like, messages_like
from whymem._judge.judge import Judging
from whymem._model.causes import is_memory_fault
from whymem._model.records import Answer, Audit, Coverage, Gap, Memory, Recall, Record, pointers, text_of
from whymem._model.repair import WRITES, Step
from whymem._model.request import Request
from whymem._model.trace import Finding
from whymem._stores.reader import Reader
from whymem.adapter._contract import Adapter, Selection

# A larger slice is cut down to what bears on the fault, so that a trial costs the same in a store of any size.
_WHOLE = 400
_ALIKE = 25
_POINTER_ROUNDS = 4
_NEW = "the new memory "
Records = dict[str, Record]


def try_plan(plan: Plan, request: Request, case: Case, artifact: Record) -> tuple[bool, str]:
    """Whether the fault is gone and no new one appears, and a sentence that says what was seen."""
    writes = [step for step in plan.steps if step.action in WRITES]
    if not (writes or plan.entities or plan.search != SearchChange(unknown=plan.search.unknown)):
        if plan.steps[0].action == "check":
            return False, "Not tried: it waits on a check."
        why = "only a fresh search can show that it works" if plan.search.unknown else "it is for a person to do"
        return False, f"Not tried: {why}."
    identity = case.evidence.identity
    request = replace(request, at="now", recall=None, replay=None, scope=identity.search or request.scope)
    records = _copy(plan, case, artifact)
    logged = searched_again(case, SearchChange(), ())
    if logged and len(case.recalls) == 1:
        logged = replace(case.recalls[0], at=None)
    before = _Copy(case, records, request, artifact)
    old = before.faults() or before.faults(logged)
    if not old and not before.lacks_fact:
        return False, "Not tried: the fault does not show in the store as it is now, when words alone read the texts."
    request = replace(request, scope=plan.search.scope or request.scope)
    after = _Copy(case, _applied(plan, writes, records), request, artifact)
    left = after.faults()
    if plan.search != SearchChange() or any(found.class_ == "retrieval_miss" for found in plan.faults):
        retired = {step.memory or "" for step in writes if step.action in ("retire", "move")}
        changed = {step.memory for step in writes}
        # Where the log gives a memory no rank, nothing can be said of how a search would rank it.
        left += [
            found
            for found in after.faults(searched_again(case, plan.search, retired))
            if found.class_ != "retrieval_miss"
            or not (plan.search.unknown or found.culprit in changed or str(found.culprit).startswith(_NEW))
        ]
    planned = {(found.cause, found.culprit) for found in plan.faults}
    # What words alone see both before and after, and the trace's own judge did not, is no effect of the repair.
    misread = {(found.cause, found.culprit) for found in old} - planned if case.judge.reads_meaning else set()
    if found := next((found for found in left if (found.cause, found.culprit) not in misread), None):
        return False, f"Tried on a copy of the evidence, and a fault remains: {found.cause} ({found.culprit})."
    if after.lacks_fact:
        return False, "Tried on a copy of the evidence, and no live memory was found to hold the right fact."
    if undone := next((step.memory for step in plan.steps if step.action not in WRITES and step.memory), None):
        return False, f"Tried on a copy of the evidence, but {undone} may still be wrong, and is left for you."
    if plan.faults[0].cause in plan.search.unknown:
        return False, "Tried on a copy of the evidence, but only a fresh search can show that the search is mended."
    more = " Only a fresh search can show the change to the search." if plan.search.unknown else ""
    return True, f"Tried on a copy of the evidence: the fault is gone, and no new one appears.{more}"


class _Copy(Adapter):
    """Some records, as a store with the same coverage and the same gaps as the one that they came from."""

    def __init__(self, case: Case, records: Records, request: Request, artifact: Record) -> None:
        self._source, self._records, self._request = case.evidence.source, records, request
        self._artifact = records.get(artifact.id, artifact) if isinstance(artifact, Memory) else artifact
        self._slices = Slices(Source(Reader([self]), self._source.limits))
        self.lacks_fact = False
        """Whether a right fact is in no live memory that the search sees. `faults` sets it."""

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        yield from self._source.gaps
        yield from self._records.values()

    def coverage(self) -> Iterable[Coverage]:
        return self._source.coverage.records

    def faults(self, recall: Recall | None = None) -> list[Finding]:
        case, artifact = open_case(self._slices, Judging(), replace(self._request, recall=recall), self._artifact)
        diagnosis = diagnose(case, artifact)
        self.lacks_fact |= recall is None and _lacks_fact(diagnosis)
        return [
            found
            for found in diagnosis.findings
            if is_memory_fault(found.class_) and not is_over(case.history, artifact, found, case.moment)
        ]


def _lacks_fact(diagnosis: Diagnosis) -> bool:
    return any(result.forward and result.forward.reach < Reach.LIVE for result in diagnosis.results)


def _copy(plan: Plan, case: Case, artifact: Record) -> Records:
    evidence, cache = case.evidence, case.cache
    keys: Iterable[str] = cache.by_id
    if len(cache.by_id) > _WHOLE:
        facts = (
            fact if isinstance(fact, str) else fact.text if isinstance(fact, Memory) else "" for fact in case.facts
        )
        texts = {text_of(artifact), *facts, *(text for step in plan.steps for text in (step.before, step.after))}
        found: list[Record] = [artifact, *case.recalls, *evidence.identity.alias_entities]
        found += [record for fault in plan.faults for record in fault.cited]
        for text in sorted(filter(None, texts)):
            found += memories_like(case, text, _ALIKE, evidence.is_own)
            for message in messages_like(case, text, _ALIKE, evidence.is_own):
                found += [message, *(turn for side in evidence.neighbours(message) for turn in side)]
        level = {record.id for record in found} | {key for recall in case.recalls for key in pointers(recall)}
        chosen = set(level)
        for _ in range(_POINTER_ROUNDS):
            linked = [
                *(row for key in level for row in cache.audits_of.get(key, ())),
                *(job for key in level for job in evidence.jobs_by_input.get(key, ())),
                *(job for key in level for job in evidence.jobs_by_output.get(key, ())),
                *(
                    other
                    for key in level & cache.by_id.keys()
                    for to in pointers(cache.by_id[key])
                    for other in cache.all(to)
                ),
            ]
            level = {record.id for record in linked} - chosen
            chosen |= level
        keys = sorted(chosen & cache.by_id.keys())
    records = {key: cache.by_id[key] for key in keys}
    if any(found.cause == "unsearchable" for found in plan.faults):
        memories = (record for record in records.values() if isinstance(record, Memory))
        records |= {memory.id: memory for memory in cache.with_vectors(memories)}
    return records


def _applied(plan: Plan, writes: list[Step], original: Records) -> Records:
    records, now = dict(original), datetime.now(UTC) - timedelta(milliseconds=5)
    # The store would embed each new text. A vector of the usual length stands for that.
    sizes = [len(record.embedding) for record in records.values() if isinstance(record, Memory) and record.embedding]
    vector = (1.0,) * max(set(sizes), key=sizes.count) if sizes else None
    for number, step in enumerate(writes, 1):
        text = step.after or ""
        if step.action == "add":
            key, sources = f"{_NEW}{number}", (step.source,) if step.source else None
            records[key] = Memory(id=key, text=text, scope=step.scope, at=now, sources=sources, embedding=vector)
            continue
        memory = plan.memory_for(step)
        assert memory is not None
        memory = stored if isinstance(stored := records.get(memory.id), Memory) else memory
        if step.action == "retire":
            records[memory.id] = replace(memory, retired_at=now)
        elif step.action == "move":
            records[memory.id] = replace(memory, scope=step.scope)
        else:
            records[memory.id] = replace(
                memory, text=text, updated_at=now, embedding=vector, embedded_at=None, searchable=None
            )
            key = f"{memory.id} rewritten"
            records[key] = Audit(
                id=key, memory=memory.id, scope=memory.scope, action="update", before=memory.text, after=text, at=now
            )
    for key, (twin, entity) in plan.entities.items():
        if isinstance(joined := records.get(key), Memory):
            records[key] = replace(joined, entities=(entity, *(item for item in joined.entities or () if item != twin)))
    if plan.search.scope is not None:
        records |= {
            key: replace(record, scope=plan.search.scope)
            for key, record in records.items()
            if isinstance(record, Recall | Answer)
        }
    return records
