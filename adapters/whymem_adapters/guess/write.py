"""A guessed mapping as a commented file."""

import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from whymem.adapter import Location, StoreError, visible
from whymem.adapter.chat import is_message
from whymem.adapter.sql import database
from whymem_adapters import schemas
from whymem_adapters.guess.drafts import KINDS, Draft, drafts_for, table_sql
from whymem_adapters.guess.kinds import classify, owners
from whymem_adapters.guess.links import add_pointers
from whymem_adapters.guess.owners import add_scopes
from whymem_adapters.guess.survey import name_sql, survey
from whymem_adapters.guess.trial import Auditor, entries, first_rows, mark_incomplete, withdraw_accusers
from whymem_adapters.mapping.adapter import MappingAdapter
from whymem_adapters.mapping.spec import Entry

# A kind or a kind's field, what it is, and the causes that need it.
_ALLOWS = (
    ("memory", "memories", "nearly every diagnosis"),
    ("message", "messages", "distorted, ungrounded, unsourced, bad_source and never_extracted"),
    ("audit", "a change log", "overwritten, phantom_write and lost"),
    ("job", "background jobs", "raced, never_settled and false_marker"),
    ("recall", "a log of searches", "outranked, crowded_out, below_cutoff, ignored_evidence and foreign_scope"),
    ("answer", "the agent's answers", "a trace from an answer's id, judged as of its own moment"),
    ("entity", "entities", "over_merge, and split_identity by alias"),
    ("memory.scope", "an owner on each memory", "split_identity and foreign_scope"),
    ("memory.sources", "sources on each memory", "dangling_id, and recorded hops in place of inferred ones"),
    ("memory.at", "a time on each memory", "raced, stale and drift"),
    ("memory.reinforced", "a count of each memory's confirmations (`reinforced`)", "drift to be told from both_live"),
    ("memory.embedding", "embeddings", "unsearchable"),
)


@dataclass(frozen=True)
class Guess:
    text: str
    """The file's entries and comments, without its `url`."""
    summary: list[str]


def guess_mapping(location: Location, audit: Auditor) -> Guess:
    """Raises StoreError if no table looks like part of an agent's memory."""
    db = database(location)
    sheets, left_out = survey(db)
    known = schemas.detect(location)
    ready = known.entries if isinstance(known, MappingAdapter) else []
    read = [sheet for sheet in sheets if any(sheet.table.sql in entry.sql for entry in ready)]
    parents = [sheet for sheet in sheets if sheet not in read and any(other.points_to(sheet) for other in read)]
    if all(entry.kind != "memory" for entry in ready) and any(owners(parent, sheets) for parent in parents):
        # A library's chat log knows only its sessions. The team's own table says whose they are.
        ready, read, parents = [], [], []
    sheets = [sheet for sheet in sheets if sheet not in read and sheet not in parents]
    classify(sheets)
    drafts = [draft for sheet in sheets if sheet.kind for draft in drafts_for(db, sheet, sheets)]
    add_pointers(drafts, sheets)
    add_scopes(drafts, sheets)
    rows = first_rows(db, sorted(drafts, key=lambda draft: KINDS.index(draft.kind)), left_out)
    mark_incomplete(rows)
    notes = withdraw_accusers(db, rows, audit)
    mark_incomplete(rows)
    drafts = list(rows)
    used = {sheet for draft in drafts for sheet in (draft.sheet, *draft.borrowed)}
    for sheet in sheets:
        lists = [value for field in sheet.shaped("list") for value in field.values if isinstance(value, list)]
        if sheet not in used and any(is_message(item) for value in lists for item in value[:2]):
            left_out.setdefault(sheet.name, "it holds a conversation in one value; map it by hand, with json_each")
    unrelated = [sheet.name for sheet in sheets if sheet not in used and sheet.name not in left_out]
    if not drafts and not ready:
        found = "; ".join([*(f"{name}: {why}" for name, why in left_out.items()), *unrelated]) or "none"
        raise StoreError(
            f"no table in {db.label} looks like memories or messages (found: {found}); "
            "write the mapping by hand, as docs/stores/sql.md shows"
        )
    blocks = [[*_comment("From a schema that whymem knows."), *_entry(entry)] for entry in ready]
    sure = [draft for draft in drafts if not draft.sheet.doubt]
    written = dict(zip(drafts, entries(drafts), strict=True)) | dict(zip(sure, entries(sure), strict=True))
    summary = [f"known {entry.kind}: {entry.table}" for entry in ready]
    for draft, entry in written.items():
        remarks = [line for remark in _remarks(draft, written) for line in _comment(remark)]
        lines = "\n".join(_entry(entry)).split("\n")
        blocks.append([*remarks, *(f"# {line}" if draft.sheet.doubt else line for line in lines)])
        summary += _summary(draft, rows[draft])
    notes += [f"left out {name}: {why}" for name, why in left_out.items()]
    notes += [f"left out {name}: it does not look like part of an agent's memory" for name in unrelated]
    notes += [*_missing([*ready, *entries(sure)]), *_indexes(sure)]
    blocks.append([line for note in notes for line in _comment(note)])
    return Guess("\n\n".join("\n".join(block) for block in blocks if block) + "\n", summary + notes)


def _summary(draft: Draft, records: list[Any]) -> Iterator[str]:
    """An entry and its first records. They are shown and never written, since a mapping file gets shared."""
    if draft.sheet.doubt:
        yield f"unsure {draft.kind}: {draft.sheet.name} is commented out: {draft.sheet.doubt}"
    else:
        yield f"guessed {draft.kind}: {draft.sheet.name}{f' (incomplete: {draft.reason})' if draft.reason else ''}"
    for record in records[:2]:
        scope = [f"{key}={value}" for key, value in (record.scope or {}).items()]
        told = (getattr(record, name, None) for name in ("role", "action", "name", "status", "query", "after", "text"))
        line = " ".join("  ".join([*scope, *filter(None, told)]).splitlines())
        yield f"    {line[:100]}{'…' if line[100:] else ''}"


def _remarks(draft: Draft, written: dict[Draft, Entry]) -> Iterator[str]:
    name, doubt = draft.sheet.name, draft.sheet.doubt
    yield f"Unsure of {name}: {doubt}. To use it, remove the # marks." if doubt else f"Guessed from {name}."
    yield from draft.remarks
    sql = " ".join(entry.sql for other, entry in written.items() if other.sheet is draft.sheet)
    unused = [field.name for field in draft.free if field.sql() not in sql and field.shape != "object"]
    if unused and draft.kind == draft.sheet.kind:
        yield f"Not used: {', '.join(unused)}."


def _entry(entry: Entry) -> Iterator[str]:
    yield f"[[{entry.kind}]]"
    if entry.name:
        yield f"name = {toml_string(entry.name)}"
    literal = "'''" not in entry.sql and entry.sql.replace("\n", "").isprintable()
    yield f"sql = '''\n{entry.sql}\n'''" if literal else f"sql = {toml_string(entry.sql)}"
    if entry.complete is False:
        yield "complete = false"
    if entry.reason:
        yield f"reason = {toml_string(entry.reason)}"
    if entry.needs_store:
        yield "needs_store = true"


def _missing(entries: list[Entry]) -> Iterator[str]:
    for piece, what, causes in _ALLOWS:
        kind, _, field = piece.partition(".")
        own = [entry.sql for entry in entries if entry.kind == kind]
        has_field = any(re.search(rf'(AS "?|\w\.){field}\b', sql) for sql in own)
        if (own and not has_field) if field else not own:
            yield f"not found: {what}, which would allow {causes}"


def _indexes(drafts: list[Draft]) -> Iterator[str]:
    wanted = {(sheet, field): None for draft in drafts for sheet, field in draft.lookups}
    for sheet, other in wanted:
        if not (sheet.small or sheet.table.view or other.indexed) and other.sql() == f"t.{name_sql(other.name)}":
            yield f"an index would speed up traces: {table_sql(sheet)} ({name_sql(other.name)})"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(visible(text), 110, initial_indent="# ", subsequent_indent="#   ")


def toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
