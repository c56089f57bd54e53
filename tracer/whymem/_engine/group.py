"""The front door for work on many records at once: cases over one person's records, which were already read."""

from collections.abc import Iterable
from datetime import datetime

from whymem._engine.diagnose.artifacts import diagnose
from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.identity import Identity
from whymem._engine.evidence.preloaded import PreloadedSource
from whymem._engine.evidence.slices import Slices
from whymem._engine.walk.artifact import by_id
from whymem._engine.walk.case import Case
from whymem._engine.walk.setup import open_case
from whymem._judge.judge import Judging
from whymem._judge.lookup import Lookup
from whymem._model.records import Answer, Entity, Recall, Record, Scope
from whymem._model.request import Request
from whymem._model.scopes import scope_key
from whymem._model.trace import PASTED, Finding

NO_ANSWER = "I have no record of that."
"""The artifact of a trace that only follows a fact forward."""

# A memory is a candidate for many others, in no order. This keeps what is known of about 50,000.
_MOST_WALKS_KEPT = 400_000


class GroupSlices(Slices):
    """One person's records, indexed once and then seen through any filter. Words judge its cases."""

    def __init__(self, source: PreloadedSource, owner: Scope, records: Iterable[Record], aliases: list[Entity]) -> None:
        super().__init__(source)
        self.whole = Evidence(source, Identity(owner, {}, aliases), records=records)
        self._by_id, self._aliases = source.cache.by_id, aliases
        self._views: dict[object, Evidence] = {}
        self._cases: dict[object, Case] = {}

    def evidence(self, asker: Scope, search: Scope, *, with_strangers: bool = False) -> Evidence:
        key = (scope_key(asker), scope_key(search))
        if key not in self._views:
            self._views[key] = self.whole.seen_by(Identity(asker, search, self._aliases))
        return self._views[key]

    def known(self, key: str) -> list[Record]:
        record = self._by_id.get(key) or self.whole.history.memory(key)
        return [record] if record else []

    def case(self, scope: Scope, text: str, moment: datetime) -> Case:
        """The case that a trace of a stored text would open. Equal cases share their walks."""
        evidence = self.evidence(scope, scope)
        return self._shared(evidence, evidence.corpus.lookup([text]), moment, nearby_only=False)

    def nearby(self, case: Case) -> Case:
        """The same case, which seeks a source only in the thread that was going on."""
        return self._shared(case.evidence, case.lookup, case.moment, nearby_only=True)

    def _shared(self, evidence: Evidence, lookup: Lookup, moment: datetime, *, nearby_only: bool) -> Case:
        key = (evidence, lookup, moment, nearby_only)
        if key not in self._cases or len(self._cases[key].memo) > _MOST_WALKS_KEPT:
            self._cases[key] = Case(
                evidence=evidence, judge=Judging(), lookup=lookup, moment=moment, nearby_only=nearby_only
            )
        return self._cases[key]

    def recall_case(self, recall: Recall, answer: Answer | None, now: datetime) -> Case:
        """The case of one search, at its own moment."""
        asker = answer.scope if answer else None
        search = recall.scope if recall.scope is not None else asker or {}
        evidence = self.evidence(asker or search, search)
        return Case(
            evidence=evidence,
            judge=Judging(),
            lookup=evidence.corpus.lookup([recall.query]),
            moment=recall.at or (answer.at if answer else None) or now,
            answer=answer,
            question=(answer.question if answer else None) or recall.query,
            recalls=(recall,),
        )


def findings_of(slices: Slices, judging: Judging, request: Request) -> tuple[Finding, ...]:
    """What a trace finds, the verdict first. The artifact is an id, or `NO_ANSWER`."""
    records: list[Record] = [Answer(id=PASTED, text=NO_ANSWER, question=request.question)]
    if request.artifact != NO_ANSWER:
        records = slices.known(request.artifact) or by_id(slices.source, request.artifact)
    return diagnose(*open_case(slices, judging, request, records[0])).findings if records else ()
