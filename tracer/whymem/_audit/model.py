"""The result of an audit. Every view draws this, and none decides anything."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from whymem._model.causes import CAUSES
from whymem._model.codec import plain, plain_fields
from whymem._model.records import Job, Record, Scope
from whymem._model.request import Request
from whymem._model.trace import Finding

SCHEMA = 1
Key = tuple[str, str]
"""A cause and its culprit, or a team's rule and what breaks it. It stays the same from run to run."""


class AuditFinding(Struct, frozen=True, kw_only=True):
    """One fault, and the request that traces it."""

    finding: Finding
    request: Request
    check: str
    scope: Scope | None = None
    at: datetime | None = None
    pattern: str | None = None
    """What it has in common with others of its cause that may be one outage."""
    shared: str | None = None
    """A record that it shares with others of its cause, which makes them one fault however far apart in time."""
    part_of: Key | None = None
    """The verdict of its request, if that is another finding."""
    rests_on_text: bool = False
    instances: tuple["AuditFinding", ...] = ()
    """The other places where the same fault shows."""
    reason: str | None = None
    """Why it was accepted."""
    texts: dict[str, str] = {}
    """For an unsure reading, the texts to read, by id."""
    command: str = ""
    """The request as a shell command, once `mask_audit` has filled it in."""

    @classmethod
    def of(cls, finding: Finding, about: Record, request: Request, check: str | None = None) -> "AuditFinding":
        """A finding that was made while looking at the record `about`."""
        pattern = shared = None
        twins = sorted(record.id for record in finding.cited if record.kind == "entity")
        if finding.cause == "wrongly_superseded":
            shared = finding.records[1]
        elif finding.cause == "split_identity" and finding.culprit in twins:
            shared = twins[0]
        elif about.kind in ("recall", "answer"):
            pattern = "search"
        elif isinstance(about, Job):
            pattern = f"{about.name} {about.status}"
        elif finding.certainty == "proven" or CAUSES[finding.cause].torn_read:
            pattern = about.kind
        return cls(
            # A doubt's question would keep its group's whole index in memory.
            finding=replace(finding, doubt=None, summary=finding.doubt.ask if finding.doubt else finding.summary),
            request=request,
            check=check or CAUSES[finding.cause].check or "",
            scope=about.scope,
            at=about.at,
            pattern=pattern,
            shared=shared,
            rests_on_text=finding.certainty != "proven",
        )

    @property
    def key(self) -> Key:
        return self.finding.cause, self.finding.culprit or ""

    @property
    def subject(self) -> frozenset[str]:
        """The one or two records that it is about."""
        return frozenset(self.finding.records[:2])

    @property
    def count(self) -> int:
        return 1 + len(self.instances)

    @property
    def members(self) -> tuple["AuditFinding", ...]:
        return self, *self.instances

    def changed(self, change: Callable[["AuditFinding"], "AuditFinding"]) -> "AuditFinding":
        """The finding with a change made to it and to each instance."""
        return replace(change(self), instances=tuple(map(change, self.instances)))

    def to_dict(self) -> dict[str, Any]:
        optional = {"reason": self.reason, "texts": self.texts}
        return self.finding.to_dict() | {
            "records": list(dict.fromkeys(key for found in self.members for key in found.finding.records)),
            "check": self.check,
            "scope": self.scope,
            "command": self.command,
            "count": self.count,
            "instances": [instance.to_dict() for instance in self.instances],
            **{name: value for name, value in optional.items() if value},
        }


class Breach(Struct, frozen=True, kw_only=True):
    """One way in which a team's own rule is broken. It quotes no stored text, except in a verdict."""

    rule: str
    subject: str
    """The id of the record or the case."""
    summary: str
    request: Request | None = None
    verdict: Finding | None = None
    command: str | None = None
    same_as: Key | None = None
    """The finding that already reports it."""

    @property
    def key(self) -> Key:
        return self.rule, self.subject

    def to_dict(self) -> dict[str, Any]:
        return {
            "rule": self.rule,
            "subject": self.subject,
            "summary": self.summary,
            "command": self.command,
            "verdict": self.verdict and self.verdict.to_dict(),
        }


class Check(Struct, frozen=True, kw_only=True):
    name: str
    status: str
    """pass, fail or unknown."""
    examined: int
    reason: str
    figures: dict[str, float] = {}
    notes: tuple[str, ...] = ()
    """Early warnings. They fail nothing."""
    breaches: tuple[Breach, ...] = ()
    tolerated: int = 0
    """How many breaches it may have and still pass."""
    details: tuple[dict[str, Any], ...] = ()
    """A row for each layer or case."""
    unsure: int = 0
    """How many readings were left unsettled. With any, it cannot pass."""
    more_unsure: bool = False
    """Whether the audit stopped looking for them, so that there may be more."""
    accepted: int = 0
    requested: bool = False
    """Whether the user asked for it by name."""

    @property
    def own_breaches(self) -> list[Breach]:
        """Those that no finding reports."""
        return [breach for breach in self.breaches if breach.same_as is None]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "status": self.status,
            "examined": self.examined,
            "reason": self.reason,
            "figures": self.figures,
            "notes": list(self.notes),
            "breaches": [breach.to_dict() for breach in self.breaches],
            "details": list(self.details),
            "unsure": self.unsure,
            "more_unsure": self.more_unsure,
            "accepted": self.accepted,
        }


class Scores(Struct, frozen=True, kw_only=True):
    """The recalls' best scores, around their cutoff."""

    edges: tuple[float, ...]
    counts: tuple[int, ...]
    """One fewer than `edges`. The first and the last also take whatever lies beyond them."""
    kind: str
    cutoff: float | None
    recommended: float | None
    advice: str


class Change(Struct, frozen=True):
    """A figure that differs from the last run's."""

    name: str
    before: float
    now: float


class AuditResult(Struct, frozen=True, kw_only=True):
    moment: datetime
    stores: tuple[str, ...]
    options: tuple[str, ...] = ()
    """The words of a command line that name its judge and its settings again."""
    scope: Scope | None
    findings: tuple[AuditFinding, ...]
    """Worst first, with those of one cause together."""
    checks: tuple[Check, ...]
    accepted: tuple[AuditFinding, ...] = ()
    unsure: tuple[AuditFinding, ...] = ()
    """Listed only on request."""
    unsure_count: int = 0
    questions: int = 0
    """How many questions went to a model, or are open in the judgements file."""
    blind_spots: tuple[str, ...] = ()
    counts: dict[str, int] = {}
    """How many records of each kind were read."""
    scores: Scores | None = None
    records: dict[str, Record] = {}
    """The records that the findings name, without their vectors, and their audit rows."""
    exchanges: tuple[tuple[str, str], ...] = ()
    """The questions near those records that asked for a secret, each with its reply."""
    last_run: datetime | None = None
    changes: tuple[Change, ...] = ()

    @property
    def status(self) -> str:
        """fail, or unknown if nothing or not all that was asked for by name could be checked, else pass."""
        if self.findings or any(check.status == "fail" for check in self.checks):
            return "fail"
        blind = [check for check in self.checks if check.status == "unknown" and not check.unsure]
        return "unknown" if len(blind) == len(self.checks) or any(check.requested for check in blind) else "pass"

    @property
    def unsure_in_words(self) -> str:
        """How many readings are unsure, as a view says it."""
        return f"{'at least ' * any(check.more_unsure for check in self.checks)}{self.unsure_count:,}"

    def new_keys(self, names: Collection[str] = ()) -> list[Key]:
        """The keys of the findings and breaches that are not accepted: all, or those named as ID or CAUSE:ID."""
        faults = [[member.key for member in found.members] for found in self.findings]
        faults += [[breach.key] for check in self.checks for breach in check.own_breaches]

        def is_named(key: Key) -> bool:
            return not names or key[1] in names or ":".join(key) in names

        return [key for keys in faults for key in keys if is_named(keys[0]) or is_named(key)]

    def by_cause(self) -> dict[str, list[AuditFinding]]:
        groups: dict[str, list[AuditFinding]] = {}
        for found in self.findings:
            groups.setdefault(found.finding.cause, []).append(found)
        return groups

    def to_dict(self) -> dict[str, Any]:
        """What `audit --json` prints."""
        return {
            "schema": SCHEMA,
            "status": self.status,
            "findings": [found.to_dict() for found in self.findings],
            "checks": [check.to_dict() for check in self.checks],
            "blind_spots": list(self.blind_spots),
            "accepted": [found.to_dict() for found in self.accepted],
            "unsure_count": self.unsure_count,
            "unsure": [found.to_dict() for found in self.unsure],
            "questions": self.questions,
            "moment": plain(self.moment),
            "scope": self.scope,
            "counts": self.counts,
            "scores": self.scores and plain_fields(self.scores),
            "last_run": plain(self.last_run),
            "changes": [plain_fields(change) for change in self.changes],
        }
