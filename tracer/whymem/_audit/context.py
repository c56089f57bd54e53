"""One person's records as the checks see them, with the engine's cases over them."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from msgspec.structs import replace

from whymem._audit.findings import FindingSet
from whymem._audit.groups import Group
from whymem._audit.model import AuditFinding
from whymem._engine.diagnose.artifacts import diagnose
from whymem._engine.evidence.history import State
from whymem._engine.evidence.identity import owner_of
from whymem._engine.evidence.preloaded import PreloadedSource
from whymem._engine.group import NO_ANSWER, GroupSlices, findings_of
from whymem._engine.walk.case import Case
from whymem._engine.walk.origins import Origins
from whymem._engine.walk.shortlist import Worded
from whymem._judge.judge import Judging
from whymem._model.causes import CAUSES
from whymem._model.records import Audit, Memory, Record, Scope, time_key
from whymem._model.request import Request
from whymem._model.trace import Finding

Kind = TypeVar("Kind", bound=Record)


class GroupContext:
    def __init__(self, source: PreloadedSource, group: Group, found: FindingSet, now: datetime) -> None:
        self.source, self.group, self.found, self.now = source, group, found, now
        key = group.owner[0]
        spellings = (record.scope[key] for record in group.records if record.scope and key in record.scope)
        owner = {key: next(spellings, group.owner[1])} if key else {}
        self.slices = GroupSlices(source, owner, (*group.records, *group.borrowed), group.aliases)
        self.evidence = self.slices.whole
        self.sources: dict[str, list[Worded]] = {}
        """What each memory was made from, once it has been walked."""
        self.origins: dict[str, Origins] = {}
        """The same before any judge was asked."""
        self.copied: dict[str, str | None] = {}
        """The older memory that each live one is a near duplicate of, once it has been walked."""
        self._size = len(self.evidence.cache.by_id)

    @property
    def has_fetched(self) -> bool:
        """Whether a walk has brought in records from outside, or met a gap. Later walks may then see those."""
        return self._size != len(self.evidence.cache.by_id) or self.source.has_new_gaps

    def own(self, kind: type[Kind]) -> list[Kind]:
        """The group's records of one kind, oldest first."""
        found = [record for record in self.group.records if isinstance(record, kind)]
        return sorted(found, key=lambda record: (*time_key(record), record.id))

    @cached_property
    def memories(self) -> list[tuple[Memory, State]]:
        """Each memory once, oldest first, as it stands now. Those known only from audit rows are among them."""
        history = self.evidence.history
        logged = map(history.memory, {row.memory for row in self.group.records if isinstance(row, Audit)})
        audit_only = [memory for memory in logged if memory and history.is_audit_only(memory)]
        found = sorted((*self.own(Memory), *audit_only), key=lambda memory: (*time_key(memory), memory.id))
        return [(memory, history.standing(memory, self._moment(memory)).state) for memory in found]

    @cached_property
    def live(self) -> dict[str, Memory]:
        return {memory.id: memory for memory, state in self.memories if state is State.LIVE}

    @cached_property
    def places(self) -> dict[str, int]:
        """The place of each live memory, from the oldest."""
        return {key: place for place, key in enumerate(self.live)}

    def case(self, record: Record) -> Case:
        """The case that a trace of this memory, job or row would open."""
        return self.slices.case(owner_of(record.scope), getattr(record, "text", ""), self._moment(record))

    def trace(self, request: Request) -> tuple[Finding, ...]:
        """What a trace finds, the verdict first."""
        if (memory := self.live.get(request.artifact)) and request == Request(artifact=memory.id):
            # It has been walked in this very case.
            return diagnose(self.case(memory), memory).findings
        return findings_of(self.slices, Judging(), request)

    def report(
        self, findings: Iterable[Finding | None], about: Record, *requests: Request, by_text: bool = True
    ) -> None:
        """Keep the new findings. Without `by_text`, no judge could change them."""
        for found in self.traced(findings, about, *requests):
            self.found.add(found if by_text else replace(found, rests_on_text=False))

    def traced(self, findings: Iterable[Finding | None], about: Record, *requests: Request) -> Iterator[AuditFinding]:
        """Each new finding with a request whose verdict it is: one of these, or a trace of one of its records."""
        for finding in findings:
            if finding is None or not CAUSES[finding.cause].check or self.found.note_again(finding):
                continue
            keys = dict.fromkeys(finding.records[:2] if requests else (about.id, *finding.records[:2]))
            tried = [*requests, *(Request(artifact=key) for key in keys)]
            found = AuditFinding.of(finding, about, tried[0])
            yield found if finding.close_call else self._with_request(found, tried)

    def _with_request(self, found: AuditFinding, requests: list[Request]) -> AuditFinding:
        behind: AuditFinding | None = None
        for request in requests:
            keys = [(finding.cause, finding.culprit or "") for finding in self.trace(request)]
            if found.key in keys[:1]:
                return replace(found, request=request)
            if behind is None and (found.key in keys or (keys and keys[0][0] == found.finding.cause)):
                behind = replace(found, request=request, part_of=keys[0])
        if behind or found.finding.certainty == "proven":
            return behind or found
        return replace(found, finding=replace(found.finding, close_call=True))

    def _moment(self, record: Record) -> datetime:
        return max(self.now, record.at or self.now)


def following(memory: Memory, scope: Scope | None = None) -> Request:
    """The request that shows how far a memory gets towards being found."""
    return Request(artifact=NO_ANSWER, expected=(memory.id,), scope=scope or owner_of(memory.scope) or None, at="now")
