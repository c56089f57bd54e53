"""One audit: read the stores once, examine each person's records, and gather the checks."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from whymem._audit import examine
from whymem._audit.baseline import acceptance
from whymem._audit.checks.base import Checker
from whymem._audit.checks.chains import Chains
from whymem._audit.checks.content import Content
from whymem._audit.checks.identity import Identities
from whymem._audit.checks.layers import Layers
from whymem._audit.checks.recalls import Recalls
from whymem._audit.checks.settlement import Settlement
from whymem._audit.checks.vectors import Vectors
from whymem._audit.context import GroupContext
from whymem._audit.findings import FindingSet
from whymem._audit.groups import Groups
from whymem._audit.model import AuditFinding, AuditResult, Check, Key
from whymem._audit.review import Review
from whymem._engine.evidence.preloaded import PreloadedSource, Progress
from whymem._engine.replay.loading import load_embedder
from whymem._engine.tracer import Tracer
from whymem._model.causes import CAUSES
from whymem._model.plurals import counted
from whymem._model.records import KINDS, Memory, Message, Record, Scope, pointers, text_of
from whymem._model.request import ReplayOptions
from whymem._model.scopes import format_scope, scope_key
from whymem._redact.replies import exchanges, secrets_in_reply

if TYPE_CHECKING:
    from whymem._audit.checks.cases import Cases
    from whymem._audit.checks.policy import Policy

MAX_QUESTIONS = 200
MOST_UNSURE = 20
"""Where nobody will read the unsure pairs, an audit of many memories stops looking for them at this many."""
_REPORT_EVERY = 16


class Settings(Struct, frozen=True, kw_only=True):
    """What a user may add to an audit. It reads without limit unless one is given here."""

    max_records: int | None = None
    timeout: float | None = None
    replay: ReplayOptions | None = None
    policy: "Policy | None" = None
    cases: "Cases | None" = None
    forgotten: tuple[Scope, ...] = ()
    accepted: dict[Key, str] = {}
    """The findings and breaches that are known and fail nothing, each with its reason."""
    max_questions: int = MAX_QUESTIONS
    list_unsure: bool = False
    announce: Callable[[str], None] | None = None
    """Told what a judge is about to be asked."""


def run_audit(
    tracer: Tracer, scope: Scope | None = None, progress: Progress | None = None, settings: Settings | None = None
) -> AuditResult:
    """Audit the stores, or one scope. `progress(stage, done, total)` is called often, and may raise to stop."""
    settings, report = settings or Settings(), progress or (lambda *_: None)
    limits = replace(tracer.limits, max_records=settings.max_records, timeout=settings.timeout)
    with tracer.session():
        most_unsure = math.inf if settings.list_unsure or tracer.judge.takes_questions else MOST_UNSURE
        audit = _Audit(PreloadedSource(tracer.reader, limits, scope), settings, report, most_unsure)
        audit.screen()
    review = None
    if tracer.judge.takes_questions:
        review = Review(
            tracer, audit.found, settings.accepted, settings.max_questions, settings.announce or (lambda _: None)
        )
        review.run(partial(report, "reviewing"))
    with tracer.session():
        return replace(audit.result(review), options=tracer.options)


class _Audit:
    def __init__(self, source: PreloadedSource, settings: Settings, progress: Progress, most_unsure: float) -> None:
        self.source, self.settings, self.progress = source, settings, progress
        embedder = load_embedder(settings.replay) if settings.replay else None
        source.load(progress)
        self.groups = Groups(source)
        self.counts = self.groups.counts
        self.found, self.now = FindingSet(), datetime.now(UTC)
        shared = (source, self.found, self.now)
        most_unsure = most_unsure if self.counts["memory"] >= examine.MANY else math.inf
        self.chains, self.content = Chains(*shared, self._tick, most_unsure), Content(*shared)
        self.recalls = Recalls(*shared, self._tick)
        self.checkers: list[Checker] = [
            self.chains,
            Settlement(*shared),
            Layers(*shared),
            Identities(*shared),
            self.content,
            Vectors(*shared, embedder),
            self.recalls,
        ]
        self._done = 0

    def screen(self) -> None:
        """Examine every person's records, with words as the judge."""
        with ExitStack() as stack:
            if self.counts["memory"] >= examine.MANY:
                self.source.coverage  # noqa: B018 (it is read now, because the worker cannot)
                stack.enter_context(self.chains.second_core.working_on(self._examined_from_the_end()))
            for group in self.groups:
                context = GroupContext(self.source, group, self.found, self.now)
                for checker in self.checkers:
                    checker.visit(context)
        self._drop_unread_sources()
        self._drop_torn_reads()
        self.content.count["in_series"] = self.found.set_series_aside()

    def _examined_from_the_end(self) -> Iterator[tuple[object, list[examine.Examined]]]:
        """The second core's work. It gives only what cannot depend on the order in which memories are examined."""
        self.source.disconnect()
        for group in reversed(self.groups):
            context = GroupContext(self.source, group, self.found, self.now)
            for batch in reversed(examine.batches(context)):
                examined = examine.examine(context, batch, skims=self.chains.skims)
                if context.has_fetched:
                    break
                yield (group.owner, batch[0].id), examined

    def result(self, review: Review | None) -> AuditResult:
        settings, source = self.settings, self.source
        checks = [checker.finish() for checker in (*self.checkers, *self._team_rules())]
        more_unsure = self.chains.skims
        checks = [replace(check, more_unsure=more_unsure and check.name == Content.name) for check in checks]
        marked = [replace(found, reason=acceptance(settings.accepted, found)) for found in self.found.by_key.values()]
        new = self.found.grouped(found for found in marked if found.reason is None)
        accepted = self.found.grouped(found for found in marked if found.reason is not None)
        doubts = self.found.doubts()
        unsure = tuple(map(_with_texts, doubts)) if settings.list_unsure else ()
        shown = [member.finding for found in (*new, *accepted, *unsure) for member in found.members]
        shown += [breach.verdict for check in checks for breach in check.breaches if breach.verdict]
        named = [key for finding in shown for key in finding.records]
        named += [row.id for key in dict.fromkeys(named) for row in source.cache.audits_of.get(key, ())]
        records = {key: record for key in named if (record := self._record(key))}
        if policy := settings.policy:
            new, accepted, unsure = (
                tuple(policy.withheld(found, source) for found in listed) for listed in (new, accepted, unsure)
            )
            records = {key: record for key, record in records.items() if not policy.forbids(record)}
        unsettled = Counter(found.check for found in doubts) | (review.unreviewed if review else Counter())
        failure = [f"the judge did not answer: {review.failure}"] if review and review.failure else []
        return AuditResult(
            moment=self.now,
            stores=source.reader.labels,
            scope=source.scope,
            findings=new,
            accepted=accepted,
            unsure=unsure,
            unsure_count=len(doubts),
            questions=review.asked if review else 0,
            checks=tuple(_judged(check, new, accepted, settings.accepted, unsettled[check.name]) for check in checks),
            blind_spots=tuple(dict.fromkeys((*failure, *self._blind_spots()))),
            counts={kind: self.counts[kind] for kind in KINDS if self.counts[kind]},
            scores=self.recalls.scores,
            records=records,
            exchanges=self._secret_exchanges(list(records.values())),
        )

    def _secret_exchanges(self, records: list[Record]) -> tuple[tuple[str, str], ...]:
        scopes = {scope_key(record.scope) for record in records}
        messages = (
            (message for message in self.source.cache.by_id.values() if isinstance(message, Message)) if records else ()
        )
        turns = (message for message in messages if message.scope is None or scope_key(message.scope) in scopes)
        return tuple(pair for pair in exchanges((*records, *turns)) if any(secrets_in_reply(*pair)))

    def _tick(self) -> None:
        if not self._done % _REPORT_EVERY:
            total = self.counts["memory"] + self.counts["recall"]
            self.progress("examining", min(self._done, total), total)
        self._done += 1

    def _team_rules(self) -> Iterator[Checker]:
        settings, shared = self.settings, (self.source, self.found, self.now)
        if settings.policy:
            from whymem._audit.checks.policy import PolicyCheck

            yield PolicyCheck(*shared, settings.policy, self.chains.lineage)
        if settings.forgotten:
            from whymem._audit.checks.forgotten import Forgotten

            whole = self.source
            if whole.scope is not None:
                whole = PreloadedSource(whole.reader, whole.limits)
                whole.load(self.progress)
            yield Forgotten(whole, self.found, self.now, settings.forgotten)
        if settings.cases:
            from whymem._audit.checks.cases import CaseCheck

            yield CaseCheck(
                *shared,
                settings.cases,
                replay=settings.replay,
                policy=settings.policy,
                accepted=settings.accepted,
                progress=self.progress,
            )

    def _drop_unread_sources(self) -> None:
        if any(gap.of in Chains.reads and not gap.id and not gap.harmless for gap in self.source.gaps):
            for key in [key for key in self.found.by_key if CAUSES[key[0]].missing_source]:
                del self.found.by_key[key]

    def _drop_torn_reads(self) -> None:
        torn = [found for found in self.found.by_key.values() if CAUSES[found.finding.cause].torn_read]
        rows = [[self._record(key) for key in found.finding.records] for found in torn]
        named = [
            {*found.finding.records, *(key for record in records if record for key in pointers(record))}
            for found, records in zip(torn, rows, strict=True)
        ]
        for other, changed in zip(torn, self.source.changed(named), strict=True):
            if changed:
                self.found.remove(other)

    def _record(self, key: str) -> Record | None:
        record = self.source.cache.by_id.get(key)
        return replace(record, embedding=None) if isinstance(record, Memory) else record

    def _blind_spots(self) -> Iterator[str]:
        source = self.source
        if not self.counts:
            yield f"there is no record under {format_scope(source.scope)}" if source.scope else "the store is empty"
        if source.limit_reason:
            yield source.limit_reason
        reasons = [gap.reason for gap in source.gaps]
        yield from reasons[:10]
        if len(reasons) > 10:
            yield f"and {len(reasons) - 10:,} more like these"
        for kind in KINDS:
            yield from source.coverage.reasons(kind, source.scope)[:3]


def _with_texts(found: AuditFinding) -> AuditFinding:
    return replace(found, texts={record.id: text_of(record) for record in found.finding.cited[:2]})


def _judged(
    check: Check, new: tuple[AuditFinding, ...], known: tuple[AuditFinding, ...], accepted: Container[Key], unsure: int
) -> Check:
    """A check fails by its findings and breaches, unless they were accepted. What is unsure keeps it from passing."""
    causes, known_causes = (_causes(findings, check.name) for findings in (new, known))
    breaches = tuple(
        breach for breach in check.breaches if breach.key not in accepted and breach.same_as not in accepted
    )
    excused = known_causes.total() + len(check.breaches) - len(breaches)
    parts = [", ".join(f"{count:,} {cause}" for cause, count in causes.items())] if causes else []
    status = "fail" if causes else check.status
    if not causes and len(breaches) > check.tolerated:
        status, parts = "fail", [counted(len(breaches), "breach")]
    # A check that is unknown for want of evidence says only that.
    unsure = 0 if status == "unknown" else unsure
    if excused:
        parts.append(f"{excused:,} accepted")
    if unsure:
        parts.append(f"{'at least ' * check.more_unsure}{counted(unsure, 'reading')} unsettled")
    if check.examined or not causes:
        parts.append(check.reason)
    return replace(
        check,
        status="unknown" if (unsure or check.more_unsure) and status == "pass" else status,
        reason="; ".join(parts),
        examined=max(check.examined, causes.total()),
        breaches=breaches,
        accepted=excused,
        unsure=unsure,
    )


def _causes(findings: tuple[AuditFinding, ...], check: str) -> Counter[str]:
    """How many faults of each cause show in a check."""
    by_fault = ({member.finding.cause: 1 for member in found.members if member.check == check} for found in findings)
    return Counter(cause for causes in by_fault for cause in causes)
