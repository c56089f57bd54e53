"""The result of a trace. Every view draws this, and none decides anything."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from whymem._model.causes import CLASS_OF
from whymem._model.codec import plain, plain_fields, record_to_dict
from whymem._model.records import Record, Scope, text_of
from whymem._model.repair import Repair
from whymem._model.request import Request

if TYPE_CHECKING:
    import networkx

SCHEMA = 1
_SCORES = {"yes": 1.0, "unsure": 0.5, "no": 0.0}
PASTED = "pasted"
"""The id under which text that is in no store takes part in a trace."""
STATIONS = ("said", "submitted", "settled", "stored", "same identity", "live", "ranked", "delivered")


class Doubt(Struct, frozen=True, kw_only=True):
    """A reading that the judge could not settle, put so that a person can.

    Yes is always the answer that finds a fault.
    """

    ask: str
    if_yes: str
    if_no: str
    question: Any = None
    """What `Tracer.decide` needs in order to record the answer."""
    request: Request | None = None
    """In a masked trace: the request in its real words, to trace again once the answer is given."""


class Finding(Struct, frozen=True, kw_only=True):
    """One thing that the evidence shows. The verdict is the finding that comes first."""

    cause: str
    summary: str
    fix: str
    culprit: str | None = None
    certainty: str = "inferred"
    records: tuple[str, ...] = ()
    """The ids that it rests on, the culprit first. For a conflict or a split identity, the other side is second."""
    cited: tuple[Record, ...] = ()
    """Those records, each with the text that is meant."""
    close_call: bool = False
    """Whether it rests on an unsure reading."""
    doubt: Doubt | None = None
    """For `needs_reading`: the question about its first two records."""
    settled_by: tuple[str, ...] = ()
    """For a blind spot: the options to add to this trace's command, once `fix` has been followed."""

    @property
    def class_(self) -> str:
        return CLASS_OF[self.cause]

    @property
    def has_subject(self) -> bool:
        """False if the request fitted no record, or several."""
        return self.cause not in ("not_found", "ambiguous")

    def to_dict(self) -> dict[str, Any]:
        return {
            "class": self.class_,
            "cause": self.cause,
            "certainty": self.certainty,
            "culprit": self.culprit,
            "summary": self.summary,
            "fix": self.fix,
            "records": list(self.records),
        }


class Hop(Struct, frozen=True, kw_only=True):
    """One step backward, from a derived record to its origin. A broken hop's `to` is in no store."""

    from_: str
    to: str
    basis: str
    """recorded, inferred or broken."""
    evidence: str
    words: tuple[str, ...] = ()
    """The words of `to` that support the hop."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "from": self.from_,
            "to": self.to,
            "basis": self.basis,
            "evidence": self.evidence,
            "words": list(self.words),
        }


class Station(Struct, frozen=True, kw_only=True):
    """How the right fact fared at one step of its way."""

    name: str
    state: str
    """passed, stopped, unknown (the store does not record it) or unreached."""
    detail: str = ""
    record: str | None = None


class Candidate(Struct, frozen=True, kw_only=True):
    """A record that the judge read for a role, and the words that decided."""

    role: str
    """artifact, right (holds the right fact), said, behind, source, or origin (a source that a model read)."""
    record: str
    reading: str = "yes"
    """yes, no or unsure."""
    chosen: bool = False
    words: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()


class Claim(Struct, frozen=True, kw_only=True):
    """One thing that an answer asserts. One with no memory behind it has no cause, unless it is at fault."""

    text: str
    memory: str | None = None
    cause: str | None = None
    culprit: str | None = None

    @property
    def class_(self) -> str | None:
        return CLASS_OF[self.cause] if self.cause else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "memory": self.memory,
            "class": self.class_,
            "cause": self.cause,
            "culprit": self.culprit,
        }


class Related(Struct, frozen=True, kw_only=True):
    """A later record on the same subject as the memory `to`."""

    record: str
    to: str
    reading: str
    """agrees, contradicts or unsure."""
    words: tuple[str, ...] = ()


class Judged(Struct, frozen=True, kw_only=True):
    """Who read the texts."""

    name: str = "words"
    asked: int = 0
    """How many questions were put to a model or a person."""
    open: int = 0
    """How many of them still lack a reply. Words decided those."""
    replies: tuple[dict[str, Any], ...] = ()
    """The lines of a judgements file that the trace rests on."""


class RuledOut(Struct, frozen=True, kw_only=True):
    """A class that the evidence excludes."""

    class_: str
    reason: str


class Trace(Struct, frozen=True, kw_only=True):
    """One artifact, walked back to its source and judged as of one moment."""

    request: Request
    artifact: Record
    verdict: Finding
    moment: datetime
    findings: tuple[Finding, ...] = ()
    """Every finding that holds, the verdict first. Empty when the verdict is intact."""
    claims: tuple[Claim, ...] = ()
    """The claims of an answer, the worst first."""
    related: tuple[Related, ...] = ()
    judge: Judged = Judged()
    repair: Repair | None = None
    """None if neither the store nor its search needs a change."""
    hops: tuple[Hop, ...] = ()
    records: dict[str, Record] = {}
    """Every record that is mentioned. A memory has its text as of the moment."""
    blind_spots: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """Why records may be missing from what was read: a limit, or a damaged, forbidden or skipped part."""
    notes: tuple[str, ...] = ()
    stations: tuple[Station, ...] = ()
    """The right fact's way, if one was given."""
    roles: dict[str, str] = {}
    """Ids by the part that they play: behind, right, said, job and recall."""
    candidates: tuple[Candidate, ...] = ()
    also_fits: tuple[str, ...] = ()
    """The other records or scopes that the artifact's text fits, with the same verdict."""
    ruled_out: tuple[RuledOut, ...] = ()
    context: dict[str, tuple[str, ...]] = {}
    """For each message on the chain, its neighbouring turns and itself, in order."""
    scope: Scope | None = None
    """Who was asking."""
    strangers: tuple[Scope, ...] = ()
    """The scopes among `records` that belong to someone else."""
    stores: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    """The words of a command line that name its judge and its settings again."""

    @property
    def close_call(self) -> bool:
        return self.verdict.close_call

    @property
    def moment_is_logged(self) -> bool:
        """Whether it is judged at a record's own time."""
        return any(record.at == self.moment for record in self.records.values())

    def in_role(self, role: str) -> Record | None:
        return self.records.get(self.roles.get(role, ""))

    def words_of(self, key: str) -> list[str]:
        """A record's words that the trace rests on."""
        words = [word for hop in self.hops if hop.to == key for word in hop.words]
        return words + [word for candidate in self.candidates if candidate.record == key for word in candidate.words]

    def to_dict(self) -> dict[str, Any]:
        """What `trace --json` prints."""
        verdict, doubt = self.verdict.to_dict(), self.verdict.doubt
        del verdict["records"]
        return {
            "schema": SCHEMA,
            "artifact": {"kind": self.artifact.kind, "id": self.artifact.id, "text": text_of(self.artifact)},
            "verdict": verdict,
            "findings": [finding.to_dict() for finding in self.findings],
            "claims": [claim.to_dict() for claim in self.claims],
            "related": [plain_fields(related) for related in self.related],
            "reading": doubt
            and {"ask": doubt.ask, "records": list(self.verdict.records), "yes": doubt.if_yes, "no": doubt.if_no},
            "judge": {"name": self.judge.name, "asked": self.judge.asked, "open": self.judge.open},
            "repair": self.repair and self.repair.to_dict(),
            "hops": [hop.to_dict() for hop in self.hops],
            "records": {key: record_to_dict(record, embedding=False) for key, record in self.records.items()},
            "blind_spots": list(self.blind_spots),
            "notes": list(self.notes),
            "moment": plain(self.moment),
            "scope": self.scope,
            "stations": [plain_fields(station) for station in self.stations],
            "roles": dict(self.roles),
            "candidates": [
                plain_fields(candidate) | {"score": _SCORES[candidate.reading]} for candidate in self.candidates
            ],
            "close_call": self.close_call,
            "ruled_out": [{"class": entry.class_, "reason": entry.reason} for entry in self.ruled_out],
        }

    def graph(self) -> "networkx.DiGraph[str]":
        """The lineage: a node for each record, and an edge for each hop."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        graph.add_nodes_from((key, {"record": record}) for key, record in self.records.items())
        graph.add_edges_from((hop.from_, hop.to, {"basis": hop.basis, "evidence": hop.evidence}) for hop in self.hops)
        return graph
