"""The SELECT for each table whose kind is known."""

import contextlib
import re
from collections.abc import Container, Iterator

from whymem.adapter.sql import Database, QueryError, embed
from whymem_adapters.guess import kinds
from whymem_adapters.guess.kinds import KEYLIKE, best, coded, flags, main_text, sentence
from whymem_adapters.guess.survey import Field, Sheet, name_sql
from whymem_adapters.guess.words import FIELDS, fit, meaning, stem, words
from whymem_adapters.mapping.documents import text_sql
from whymem_adapters.mapping.spec import Entry

KINDS = ("memory", "message", "audit", "job", "recall", "hit", "answer", "entity")
_CODE_ROWS = 50_000


def table_sql(sheet: Sheet) -> str:
    schema = f"{name_sql(sheet.table.schema)}." if sheet.table.schema and sheet.name != sheet.table.name else ""
    return schema + name_sql(sheet.table.name)


class Draft:
    """One entry in the making. A field that has been taken is not offered again."""

    def __init__(self, database: Database, sheet: Sheet, kind: str) -> None:
        self.database, self.sheet, self.kind = database, sheet, kind
        self.columns: dict[str, str] = {}
        self.paths: dict[str, str] = {}
        self.free = [field for field in sheet.fields if field is not sheet.key]
        self.joins = ""
        self.where = ""
        self.name: str | None = None
        self.reason: str | None = None
        self.remarks: list[str] = []
        self.borrowed: list[Sheet] = []
        """Other tables that it reads."""
        self.lookups: list[tuple[Sheet, Field]] = []
        """Columns that a trace will search by."""
        if kind != "hit":
            self.columns["id"] = self._id()

    def entry(self, names: Container[str | None]) -> Entry:
        """`names` are the kinds and entries that a pointer may lead to."""
        columns = {name + self.paths.get(name, ""): sql for name, sql in self.columns.items()}
        for name in self.columns:
            if "." in name and not name.startswith("scope.") and name.partition(".")[2] not in names:
                del columns[name]
        named = (sql if sql == f"t.{name}" else f"{sql} AS {name_sql(name)}" for name, sql in columns.items())
        sql = "SELECT " + ",\n       ".join(named) + f"\nFROM {table_sql(self.sheet)} t{self.joins}{self.where}"
        return Entry(kind=self.kind, sql=sql, name=self.name, complete=not self.reason, reason=self.reason)

    def as_text(self, sql: str) -> str:
        return text_sql(self.database, sql)

    def shaped(self, *shapes: str) -> list[Field]:
        return [field for field in self.free if field.shape in shapes]

    def take(self, name: str, found: Field | None, sql: str | None = None) -> Field | None:
        if found is not None:
            self.columns[name], self.paths[name] = sql or found.sql(), found.path
            self.free = [field for field in self.free if field is not found]
        return found

    def named(self, name: str, *shapes: str, word: str | None = None) -> Field | None:
        return self.take(name, best([field for field in self.shaped(*shapes) if not field.targets], word or name))

    def times(self, *names: str) -> None:
        for name in names:
            self.named(name, "time", "unknown", *(() if name == "valid_at" else self._unfilled(name)))
        times = [field for field in self.shaped("time") if not fit(field.name, "last accessed used due next")]
        # A row is written before anything else happens to it.
        fallback = min(times, key=lambda f: (-len(f.values), sorted(filter(None, f.moments))), default=None)
        self.take("at", best(times, "at") or fallback or best(self.shaped("unknown"), "at"))
        if "at" not in self.columns and "updated_at" in self.columns:
            self.remarks.append("No column says when a row was first written, so races cannot be seen.")

    def translated(self, name: str, found: Field | None) -> None:
        """Take a column of their words for a role, an action or a status, as ours."""
        if found is None:
            return
        values = set(found.distinct)
        sample = f"SELECT {self.as_text(found.sql())} AS v FROM {table_sql(self.sheet)} t LIMIT {_CODE_ROWS}"
        with contextlib.suppress(QueryError):
            values |= {v for (v,) in self.database.rows(embed(f"SELECT DISTINCT v FROM ({sample}) s LIMIT 30")) if v}
        # Only plain words are written into the SQL.
        known = {v: ours for v in sorted(values) if re.fullmatch(r"[\w. -]+", v) and (ours := meaning(name, v))}
        text = found.sql() if found.type in ("text", "varchar", "") else self.as_text(found.sql())
        other = "'true'" if name == "live" else text
        if name == "role" and "user" not in known.values() and "assistant" in known.values():
            other = "'user'"
        elif name == "role" and "assistant" not in known.values() and len(values - known.keys()) == 1:
            other = "'assistant'"
        if unknown := len(values - known.keys()):
            taken = "left as they are" if other == text else f"taken as {other}"
            self.remarks.append(f"{unknown} of the values of {found.name} were not recognised, and are {taken}.")
        cases = "".join(
            f" WHEN '{theirs}' THEN '{ours}'"
            for theirs, ours in known.items()
            if theirs.lower() != ours or other != text
        )
        self.take(name, found, f"CASE {text}{cases} ELSE {other} END" if cases else None if name != "live" else other)

    def _unfilled(self, name: str) -> Iterator[str]:
        """An epoch that no sampled row has set looks like any other integer."""
        found = best(self.shaped("integer"), name)
        if found and not found.values and stem(found.name)[-1] in ("at", "ts", "time"):
            yield "integer"

    def _id(self) -> str:
        if self.sheet.keys:
            keys = [key.sql() for key in self.sheet.keys]
            return keys[0] if len(keys) == 1 else " || '/' || ".join(map(self.as_text, keys))
        self.remarks.append("The table has no key, so its rows get ids that may change.")
        whole = f"md5(concat_ws('/', {', '.join(f't.{name_sql(name)}' for name in self.sheet.table.columns)}))"
        return {"sqlite": "t.rowid", "postgresql": "md5(CAST(t AS text))"}.get(self.database.dialect, whole)


def drafts_for(database: Database, sheet: Sheet, sheets: list[Sheet]) -> list[Draft]:
    """The entries that one table yields, as yet without scopes or pointers."""
    draft = Draft(database, sheet, sheet.kind or "")
    if draft.kind in ("memory", "job"):
        (_memory if draft.kind == "memory" else _job)(draft, sheets)
    else:
        fillers = {"message": _message, "audit": _audit, "recall": _recall, "hit": _hit, "answer": _answer}
        fillers.get(draft.kind, _entity)(draft)
    drafts, talk = [draft], [other for other in sheets if other.kind == "message" and not other.doubt]
    if draft.kind in ("message", "answer"):
        _thread(draft, sheets)
    if (
        draft.kind == "message"
        and {"role", "text"} <= draft.columns.keys()
        and not any(other.kind == "answer" for other in sheets)
    ):
        drafts.append(_replies(draft))
    if draft.kind == "answer":
        # One row for a whole exchange may also be all that there is of its search and of its two messages.
        ranked = any(s.kind in (None, "hit") and s.pointing_to("memory") and s.points_to(sheet) for s in sheets)
        searched = ranked or sheet.pointing_to("memory") or best(sheet.shaped("list"), "hits")
        if searched and not sheet.pointing_to("recall"):
            drafts.append(Draft(database, sheet, "recall"))
            _recall(drafts[-1])
        if (pair := kinds.exchange(sheet)) and (
            not talk or any(s.kind == "memory" and s.points_to(sheet) for s in sheets)
        ):
            drafts += [_side(draft, pair[0], "user"), _side(draft, pair[1], "assistant")]
    if draft.kind == "memory" and not talk and (said := best(draft.shaped("prose"), "origin")):
        drafts.append(_side(draft, said, "user"))
        drafts[-1].reason = "only the message that each memory came from is kept"
        draft.columns["sources.message"] = f"CASE WHEN {said.sql()} IS NOT NULL THEN {drafts[-1].columns['id']} END"
    return drafts


def _side(row: Draft, text: Field, role: str) -> Draft:
    """A message that is one column of another record's row."""
    draft = Draft(row.database, row.sheet, "message")
    if role == "assistant" or row.kind == "memory":
        draft.columns["id"] = f"{row.as_text(row.columns['id'])} || '/{role}'"
    draft.columns |= {name: row.columns[name] for name in ("thread", "at") if name in row.columns}
    draft.columns["role"] = f"'{role}'"
    draft.take("text", text)
    draft.where = f"\nWHERE {text.sql()} IS NOT NULL"
    return draft


def _memory(draft: Draft, sheets: list[Sheet]) -> None:
    text, key = main_text(draft.free), kinds.attribute(draft.sheet)
    draft.take("text", text, f"{key.sql()} || ': ' || {text.sql()}" if text and key and not text.path else None)
    draft.take("embedding", next(iter(draft.shaped("vector")), None))
    draft.times("retired_at", "expires_at", "updated_at", "valid_at")
    if dead := best(flags(draft.free), "dead"):
        draft.take("live", dead, f"NOT {_truth(draft, dead)}")
    elif not draft.take("live", best(flags(draft.free), "live")):
        draft.translated("live", coded(draft.free, "live"))
    draft.take("layer", best([f for f in draft.shaped("label") if not fit(f.name, FIELDS["sources"])], "layer"))
    if (sure := best(draft.shaped("number", "integer"), "confidence")) and all(0 <= v <= 1 for v in sure.values):
        draft.take("confidence", sure)
    counts = [f for f in draft.shaped("integer") if not f.targets and words(f.name)[-1:] not in (["id"], ["code"])]
    draft.take("reinforced", best(counts, "reinforced"))
    if not draft.columns.keys() & {"live", "retired_at"}:
        _retirement(draft, sheets)
    for time in draft.shaped("time"):
        if time.values and None in time.cells:
            draft.remarks.append(f"If {time.name} ends a memory, add it as `retired_at` or `expires_at`.")


def _retirement(draft: Draft, sheets: list[Sheet]) -> None:
    """Find what marks a retired memory by the rows that it marks, whatever it is called."""
    mark, value = kinds.mark_of_replaced(draft.sheet, draft.free, sheets) or (None, "")
    if mark and re.fullmatch(r"[\w. -]+", value):
        live = f"COALESCE({_as_sampled(draft, mark)}, 'None') <> '{value}'"
        draft.take(*(("retired_at", mark, None) if mark.shape == "time" else ("live", mark, live)))
        draft.remarks.append(f"{mark.name} seems to mark retired memories: later rows restate the rows that it marks.")
    elif marks := flags(draft.free):
        draft.remarks.append(f"If {marks[0].name} marks retired memories, add it as `live`.")


def _message(draft: Draft) -> None:
    draft.translated("role", coded(draft.free, "role"))
    draft.take("text", main_text(draft.free) or next((f for f in draft.shaped("unknown") if f.name.isalpha()), None))
    for word, yes, no in (("is_assistant", "assistant", "user"), ("is_user", "user", "assistant")):
        if "role" not in draft.columns and (flag := best(flags(draft.free), word)):
            draft.take("role", flag, f"CASE WHEN {_truth(draft, flag)} THEN '{yes}' ELSE '{no}' END")
    if (
        "role" not in draft.columns
        and (found := kinds.turns(draft.sheet))
        and re.fullmatch(r"[\w. -]+", found[1] + found[2])
    ):
        side, user, assistant = found
        cases = f"WHEN '{user}' THEN 'user' WHEN '{assistant}' THEN 'assistant'"
        draft.take("role", side, f"CASE {_as_sampled(draft, side)} {cases} ELSE 'system' END")
        draft.remarks.append(f"In {side.name}, {user} and {assistant} take turns. {user} is taken for the user.")
    draft.times()
    draft.named("channel", "label")
    draft.take("author", best([field for field in draft.shaped("label") if not fit(field.name, "id type")], "author"))
    draft.named("seq", "integer")


def _replies(messages: Draft) -> Draft:
    """The assistant's messages, again as answers."""
    draft, sheet, columns = Draft(messages.database, messages.sheet, "answer"), messages.sheet, messages.columns
    draft.columns |= {name: columns[name] for name in ("text", "thread", "at") if name in columns}
    draft.free, draft.paths = list(messages.free), dict.fromkeys(("text", "question"), messages.paths["text"])
    draft.where = f"\nWHERE lower({draft.as_text(columns['role'])}) = 'assistant' AND {columns['text']} IS NOT NULL"
    thread = next((field for field in sheet.fields if field.sql() == columns.get("thread")), None)
    numbered = columns["id"] if sheet.key and sheet.key.shape == "integer" else None
    if thread and (sheet.small or thread.indexed) and (order := columns.get("seq") or numbered or columns.get("at")):
        text, role, earlier = (re.sub(r"\bt\.", "p.", sql) for sql in (columns["text"], columns["role"], order))
        draft.columns["question"] = (
            f"(SELECT {text} FROM {table_sql(sheet)} p WHERE {thread.sql('p')} = {thread.sql()}"
            f"\n        AND {earlier} <= {order} AND lower({draft.as_text(role)}) = 'user'"
            f"\n        ORDER BY {earlier} DESC LIMIT 1)"
        )
    return draft


def _audit(draft: Draft) -> None:
    draft.translated("action", coded(draft.free, "action"))
    for name, found in zip(("before", "after"), kinds.change(draft.sheet), strict=True):
        draft.take(name, found)
    text = main_text([field for field in draft.free if not fit(field.name, "reason why comment message detail")])
    if text and not draft.columns.keys() & {"before", "after"} and "action" in draft.columns:
        deleted = f"lower({draft.as_text(draft.columns['action'])}) = 'delete'"
        draft.take("before", text, f"CASE WHEN {deleted} THEN {text.sql()} END")
        draft.take("after", text, f"CASE WHEN NOT {deleted} THEN {text.sql()} END")
    if "action" not in draft.columns and {"before", "after"} <= draft.columns.keys():
        before, after = draft.columns["before"], draft.columns["after"]
        draft.columns["action"] = (
            f"CASE WHEN {before} IS NULL THEN 'add' WHEN {after} IS NULL THEN 'delete' ELSE 'update' END"
        )
    draft.times()
    draft.named("actor", "label")


def _job(draft: Draft, sheets: list[Sheet]) -> None:
    draft.translated("status", coded(draft.free, "status"))
    draft.named("error", "prose", "label", "unknown")
    if "status" not in draft.columns and (span := kinds.work_times(draft.sheet, sheets)):
        end = span[1]
        draft.take("settled_at", end)
        # An error is a text that only unfinished rows have.
        errors = (f for f in draft.shaped("prose") if not any(map(all, zip(f.cells, end.cells, strict=True))))
        draft.take("error", None if "error" in draft.columns else next(errors, None))
        failed = f" WHEN {draft.columns['error']} <> '' THEN 'failed'" if "error" in draft.columns else ""
        draft.columns["status"] = f"CASE WHEN {end.sql()} IS NOT NULL THEN 'settled'{failed} ELSE 'pending' END"
        draft.remarks.append(f"A row with {end.name} is taken as done, since memories were written at that time.")
    draft.times("settled_at")
    draft.take("name", best([f for f in draft.shaped("label") if not f.targets and "id" not in f.name.lower()], "name"))


def _recall(draft: Draft) -> None:
    draft.take("query", sentence(draft.free, "query") or sentence(draft.free, "question") or main_text(draft.free))
    draft.named("top_score", "number")
    draft.named("cutoff", "number")
    draft.named("candidates", "integer")
    draft.named("top_k", "integer")
    draft.named("returned", "integer", word="count")
    if draft.sheet.kind == "recall":
        draft.named("status", "label")
    draft.times()


def _hit(draft: Draft) -> None:
    draft.named("score", "number", "integer")
    draft.take("returned", best(flags(draft.free), "returned"))
    draft.named("rank", "integer")
    draft.named("text", "prose")


def _answer(draft: Draft) -> None:
    question, reply = kinds.exchange(draft.sheet) or (None, sentence(draft.free, "response") or main_text(draft.free))
    draft.take("text", reply)
    draft.take("question", question)
    draft.where = f"\nWHERE {draft.columns.get('text')} IS NOT NULL"
    draft.times()


def _entity(draft: Draft) -> None:
    draft.take("name", best([f for f in draft.shaped("label", "prose", "unknown") if fit(f.name, "name")], "name"))
    draft.named("aliases", "list", "unknown")
    draft.times()


def _thread(draft: Draft, sheets: list[Sheet]) -> None:
    """A thread is a key that messages share, and that is not the owner of any memory."""
    owning = [field for sheet in sheets if sheet.kind == "memory" for field in kinds.owners(sheet, sheets)]
    shared = [
        field
        for field in draft.shaped(*KEYLIKE)
        if 1 < len(field.distinct) < len(field.values) == len(field.cells)
        and (field.targets or (field.shape == "label" and all(re.search(r"\d", value) for value in field.distinct)))
        and not any(field.targets == o.targets and field.distinct & o.distinct for o in owning)
        and not fit(field.name, f"{FIELDS['user']} {FIELDS['group']} {FIELDS['agent']} model version")
        and not any(target.kind for target in field.targets)
    ]
    if found := draft.take("thread", best(draft.shaped(*KEYLIKE), "thread") or next(iter(shared), None)):
        draft.lookups.append((draft.sheet, found))


def _truth(draft: Draft, flag: Field) -> str:
    if flag.type == "text" and draft.database.dialect != "sqlite":
        return f"COALESCE({flag.sql()}, '') IN ('true', '1')"
    return f"COALESCE({flag.sql()}, false)" if flag.shape == "flag" else f"COALESCE({flag.sql()}, 0) = 1"


def _as_sampled(draft: Draft, field: Field) -> str:
    """SQL that spells a value as Python spells the sampled one. SQLite's booleans arrive as numbers."""
    if any(isinstance(value, bool) for value in field.values):
        return f"CASE WHEN {_truth(draft, field)} THEN 'True' WHEN {field.sql()} IS NOT NULL THEN 'False' END"
    return draft.as_text(field.sql())
