"""vectors: whether a search can find each live memory at all."""

from collections import Counter
from datetime import datetime

from msgspec.structs import replace

from whymem._audit.checks.base import Checker
from whymem._audit.context import GroupContext, following
from whymem._audit.findings import FindingSet
from whymem._audit.model import AuditFinding, Check
from whymem._engine.diagnose.finding import cite
from whymem._engine.diagnose.vectors import bad_vector, foreign_vector, shared_vector, vector_fault
from whymem._engine.evidence.preloaded import PreloadedSource
from whymem._engine.replay.checking import check_vectors
from whymem._engine.replay.embedder import Embedder
from whymem._engine.walk.case import Case
from whymem._model.plurals import counted
from whymem._model.records import Memory
from whymem.adapter._contract import Selection

_Peers = dict[object, Counter[int]]


class Vectors(Checker):
    name = "vectors"
    reads = ("memory",)

    def __init__(self, source: PreloadedSource, found: FindingSet, now: datetime, embedder: Embedder | None) -> None:
        super().__init__(source, found, now)
        self._embedder = embedder
        self._everywhere = _lengths([record for record in source.own if isinstance(record, Memory)])
        self._sound: dict[str, Memory] = {}
        self._case: Case | None = None

    def visit(self, context: GroupContext) -> None:
        memories = [memory for memory in context.live.values() if not context.evidence.history.is_audit_only(memory)]
        nearby = _lengths(memories)
        faults: dict[tuple[int, int | None], str | None] = {}
        sharing: dict[int | None, list[Memory]] = {}
        for memory in memories:
            sharing.setdefault(self.source.vector_hash(memory), []).append(memory)
        sharing[None] = []
        for memory in memories:
            usual = self._usual(memory, nearby)
            if memory.searchable is None and memory.embedded_at is None:
                if usual is None and memory.embedding is None:
                    continue
                # Preloaded memories share one vector for each shape.
                shape = (id(memory.embedding), usual)
                fault = faults[shape] if shape in faults else faults.setdefault(shape, vector_fault(memory, usual))
            else:
                fault = vector_fault(memory, usual)
            self.count["examined"] += 1
            if fault:
                self._report(context.case(memory), memory, fault, proven=True)
            elif len(same := sharing[self.source.vector_hash(memory)]) > 1 and (
                fault := shared_vector(context.case(memory), memory, same)
            ):
                self._report(context.case(memory), memory, fault, proven=False, shared=same[0].id)
            elif self._embedder:
                self._sound[memory.id] = memory
                self._case = self._case or context.case(memory)

    def _usual(self, memory: Memory, nearby: _Peers) -> int | None:
        """A store may embed only some of its scopes, so another's vectors count only where most memories have one."""
        lengths = self._everywhere[_kind(memory)]
        usual = max((length for length in lengths if length), key=lambda item: (lengths[item], item), default=None)
        embedded = any(nearby[_kind(memory)]) or 2 * lengths[0] < lengths.total()
        return usual if embedded else None

    def _report(self, case: Case, memory: Memory, fault: str, *, proven: bool, shared: str | None = None) -> None:
        self.count["faulty"] += 1
        summary = f"A search cannot find {cite(memory)}: {fault}."
        finding = replace(bad_vector(case, memory, fault, proven=proven), summary=summary)
        found = AuditFinding.of(finding, memory, following(memory))
        self.found.add(replace(found, rests_on_text=False, shared=shared or found.shared))

    def finish(self) -> Check:
        count, problem = self.count, None
        reason = f"{counted(count['examined'], 'live memory')} checked for a usable vector"
        if self._embedder and self._case:
            scopes = tuple({id(memory.scope): memory.scope for memory in self._sound.values()}.values())
            selection = Selection(
                kinds=frozenset({"memory"}), scopes=scopes if self.source.scope else (), embeddings=True
            )
            stored = (record for record in self.source.live.read(selection) if record.id in self._sound)
            checked = check_vectors(self._embedder, (memory for memory in stored if isinstance(memory, Memory)))
            for key, agreement in checked.stale.items():
                self._report(self._case, self._sound[key], foreign_vector(agreement), proven=False)
            count["embedded"], problem = checked.examined, checked.problem
            reason = problem or f"{reason}, and {checked.examined:,} embedded again"
            if checked.withheld:
                reason += f"; {checked.withheld:,} with a secret not sent to the endpoint"
        return self.result(
            count["examined"],
            reason,
            lacking="the store shows no vectors",
            figures={"unsearchable": count["faulty"], "embedded_again": count["embedded"]},
            decided=problem is None,
        )


def _kind(memory: Memory) -> object:
    """Memories of one table, collection and layer are embedded alike."""
    return id(memory.origin), (memory.scope or {}).get("collection"), memory.layer


def _lengths(memories: list[Memory]) -> _Peers:
    lengths: _Peers = {}
    for memory in memories:
        if (kind := _kind(memory)) not in lengths:
            lengths[kind] = Counter()
        lengths[kind][len(memory.embedding or ())] += 1
    return lengths
