"""The pieces that a postmortem and a review share. Every text in them is masked."""

from collections.abc import Sequence

from msgspec import Struct

from whymem._model.causes import tone_of
from whymem._model.records import Record
from whymem._model.scopes import format_scope
from whymem._model.trace import PASTED, Finding
from whymem._redact.masking import Masking
from whymem._views.describe import facts, gist, title, whereabouts
from whymem._views.differences import part_in_question

_LONGEST_QUOTE = 600
_CERTAINTY = {
    "proven": "it rests only on ids, times and flags that the store recorded",
    "inferred": "it rests on matching text or on a replay, so check the quotations",
}


class Quotation(Struct, frozen=True, kw_only=True):
    title: str
    part: str
    """The part that the record plays."""
    text: str
    facts: str
    row: str
    links: tuple[str, ...] = ()


class Verdict(Struct, frozen=True, kw_only=True):
    class_: str
    cause: str
    summary: str
    certainty: str
    """With what it means. Empty for a verdict that decides nothing."""
    tone: str
    """failure, intact or undetermined."""


def verdict_of(finding: Finding, masking: Masking) -> Verdict:
    decided = finding.class_ != "undetermined"
    return Verdict(
        class_=finding.class_,
        cause=finding.cause,
        summary=masking.sentence(finding.summary),
        certainty=f"{finding.certainty}: {_CERTAINTY[finding.certainty]}" if decided else "",
        tone=tone_of(finding.class_),
    )


def quotation(
    record: Record, masking: Masking, *, part: str = "", words: Sequence[str] = (), links: Sequence[str] = ()
) -> Quotation:
    owner = [format_scope(record.scope)] if record.scope and record.kind != "answer" else []
    return Quotation(
        title=masking.text(title(record), 120),
        part=part,
        text=part_in_question(masking.text(gist(record)), "", words, _LONGEST_QUOTE),
        facts=" · ".join(masking.text(item, 200) for item in (*owner, *facts(record))),
        row="" if record.id == PASTED else masking.text(whereabouts(record), 300),
        links=tuple(links),
    )
