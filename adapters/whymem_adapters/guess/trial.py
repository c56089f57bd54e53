"""Trying a guessed mapping on the database: does it run, what do its rows bear out, and whom does it accuse?"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from whymem.adapter import Adapter, Gap, Scope, Selection, StoreError, scope_key
from whymem.adapter.sql import Database, embed
from whymem_adapters.guess.drafts import Draft, table_sql
from whymem_adapters.guess.survey import SAMPLE_ROWS
from whymem_adapters.mapping.adapter import MappingAdapter
from whymem_adapters.mapping.spec import Entry

Auditor = Callable[[Adapter, Scope | None], Iterable[tuple[str, str, int]]]
"""Audits one scope. For each finding it gives the cause, the culprit's kind, and how many of that kind were read."""

_SLACK = timedelta(hours=1)
_AUDITED_SCOPES = 5
_LEAST_WHOLESALE = 5
_CLOCK_KEY = 10**12


def entries(drafts: Sequence[Draft]) -> list[Entry]:
    """The entries of some drafts, without their pointers into a table that is not among them."""
    names = {"message", "memory", "entity", "job", "recall", *(draft.name for draft in drafts)}
    return [draft.entry(names) for draft in drafts]


def first_rows(database: Database, drafts: list[Draft], left_out: dict[str, str]) -> dict[Draft, list[Any]]:
    """The first records of each draft that the database accepts."""
    names = [Entry(kind=d.kind, sql="SELECT 1 AS id, '' AS text LIMIT 0", name=d.name) for d in drafts if d.name]
    found = {}
    for draft, entry in zip(drafts, entries(drafts), strict=True):
        trial = replace(entry, sql=f"{entry.sql} LIMIT {SAMPLE_ROWS}")
        try:
            items = list(MappingAdapter(database, [trial, *names]).read(Selection()))
        except StoreError as error:
            items = [Gap(str(error))]
        gaps = [item for item in items if isinstance(item, Gap)]
        if failure := next((gap for gap in gaps if not gap.bad_row), None):
            left_out[draft.sheet.name] = f"the guess for it cannot be read ({failure.reason})"
        else:
            draft.remarks += [f"Check this: {gap.reason}." for gap in gaps[:1]]
            found[draft] = [item for item in items if not isinstance(item, Gap)]
    return found


def mark_incomplete(rows: dict[Draft, list[Any]]) -> None:
    """Give a reason to each entry whose rows do not bear out that a missing one never existed."""
    memories = [row for draft in rows if draft.kind == "memory" and not draft.sheet.doubt for row in rows[draft]]
    oldest = min((memory.at for memory in memories if memory.at), default=None)
    for draft, records in rows.items():
        name, alike = draft.sheet.name, [other for other in rows if other.kind == draft.kind]
        first = min((record.at for other in alike for record in rows[other] if record.at), default=None)
        if draft.reason or draft.sheet.doubt:
            continue
        if unsure := next((other for other in alike if other.sheet.doubt and rows[other]), None):
            draft.reason = None if unsure.sheet.is_copy else f"{unsure.sheet.name} may hold more"
        if draft.kind in ("memory", "entity", "hit", "answer"):
            continue
        if not records:
            draft.reason = f"{name} was empty when this file was written"
        elif draft.kind != "recall" and oldest and first and oldest + _SLACK < first:
            draft.reason = f"{name} began on {first:%Y-%m-%d}, after the oldest memory: old rows seem to be purged"
        elif _has_holes(draft):
            draft.reason = f"the keys of {name} have gaps: rows seem to be deleted"
        elif draft.kind == "audit" and not any(record.action == "add" for record in records):
            draft.reason = f"{name} was not seen to log the first write of a memory"
        elif draft.kind == "message" and not any(memory.sources for memory in memories):
            draft.reason = _missing_talk(name, rows) or draft.reason


def _missing_talk(name: str, rows: dict[Draft, list[Any]]) -> str | None:
    """Why something may have been said that the messages lack."""
    messages = [row for draft in rows if draft.kind == "message" for row in rows[draft]]
    if not {"user", "assistant"} <= {message.role for message in messages}:
        return f"{name} was not seen to hold both sides of a conversation"
    said = {message.text for message in messages}
    for draft, answers in rows.items():
        asked = {answer.question for answer in answers if answer.question} if draft.kind == "answer" else set()
        if len(asked - said) > len(asked & said):
            return f"{draft.sheet.name} holds questions that {name} was not seen to hold"
    return None


def _has_holes(draft: Draft) -> bool:
    if not (key := draft.sheet.key) or key.shape != "integer":
        return False
    keys = f"SELECT {key.sql()} AS k FROM {table_sql(draft.sheet)} t ORDER BY 1 LIMIT 100000"
    ((count, last),) = draft.database.rows(embed(f"SELECT count(*), max(k) FROM ({keys}) s"))
    # A failed insert leaves a gap too. Keys made from the clock, as a chat platform's are, were never consecutive.
    return bool(count < 0.98 * last and last < _CLOCK_KEY)


def withdraw_accusers(database: Database, rows: dict[Draft, list[Any]], audit: Auditor) -> list[str]:
    """Cast doubt on each table without which an audit's wholesale findings go away. Returns notes on any that stay."""
    memories = [row for draft in rows if draft.kind == "memory" and not draft.sheet.doubt for row in rows[draft]]
    scopes = list({scope_key(memory.scope): memory.scope for memory in memories}.values())[:_AUDITED_SCOPES]
    scopes = [None] if all(draft.sheet.small for draft in rows) else scopes

    def wholesale(drafts: list[Draft]) -> dict[str, str]:
        adapter, accused, read = MappingAdapter(database, entries(drafts)), Counter[tuple[str, str]](), {}
        for number, scope in enumerate(scopes if drafts else ()):
            for cause, kind, total in audit(adapter, scope):
                accused[cause, kind] += 1
                read[number, kind] = total
        totals = {kind: sum(total for key, total in read.items() if key[1] == kind) for _, kind in accused}
        return {
            cause: f"an audit finds {cause} in {count} of {totals[kind]} {kind} records"
            for (cause, kind), count in accused.items()
            if count >= max(_LEAST_WHOLESALE, totals[kind] / 2)
        }

    sure = [draft for draft in rows if not draft.sheet.doubt]
    found = wholesale(sure)
    # The memories are the last to be doubted, and one table of them always stays.
    for sheet in dict.fromkeys(draft.sheet for draft in reversed(sure)):
        rest = [draft for draft in sure if draft.sheet is not sheet]
        if found and any(draft.kind == "memory" for draft in rest) and (left := wholesale(rest)).keys() < found.keys():
            sheet.doubt = f"with it, {found[min(found.keys() - left.keys())]}, so the guess is probably wrong"
            sure, found = rest, left
    return [f"check the mapping first: {finding}" for finding in found.values()]
