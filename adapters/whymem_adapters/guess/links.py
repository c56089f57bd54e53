"""What joins the entries: pointers from one record to another, and whose record each is."""

import re
from collections.abc import Iterator

from whymem_adapters.guess.drafts import Draft, table_sql
from whymem_adapters.guess.kinds import KEYLIKE, best
from whymem_adapters.guess.survey import Field, Sheet
from whymem_adapters.guess.words import FIELDS, TABLES, fit, stem, words

_ONE_KIND = {kind: kind for kind in ("recall", "job", "memory")}
_ONE_KIND |= {"recalls": "recall", "entities": "entity", "hits": "memory"}


def add_pointers(drafts: list[Draft], sheets: list[Sheet]) -> None:
    for kind in {draft.kind for draft in drafts} - {"hit"}:
        alike = [draft for draft in drafts if draft.kind == kind]
        alike = alike if len({draft.sheet for draft in alike}) > 1 else []
        for draft in alike:
            if draft.kind == draft.sheet.kind:
                draft.name = re.sub(r"\W", "_", draft.sheet.name)
            if kind == "memory" and "layer" not in draft.columns:
                layers = [word for word in words(draft.sheet.table.name) if word in TABLES["memory"].split()]
                draft.columns |= {"layer": f"'{layers[-1]}'"} if layers else {}
    links = _Links(drafts, sheets)
    for draft in list(drafts):
        links.own_pointers(draft)
    for sheet in sheets:
        if sheet.kind is None:
            links.join_table(sheet)


class _Links:
    def __init__(self, drafts: list[Draft], sheets: list[Sheet]) -> None:
        self.drafts, self.sheets = drafts, sheets

    def own_pointers(self, draft: Draft) -> None:
        loose = [f for f in draft.shaped(*KEYLIKE, "list") if not f.targets and _is_pointer(f)]

        def leading_to(*kinds: str) -> list[Field]:
            return [field for field in draft.free if self.target(field, *kinds)]

        if draft.kind == "memory":
            later = (field for field in leading_to("memory") if _leads_later(draft.sheet, field))
            draft.take("superseded_by", best([*leading_to("memory"), *loose], "superseded_by") or next(later, None))
            older = best([f for f in (*leading_to("memory"), *loose) if f in draft.free], "supersedes")
            if older and draft.sheet.key:
                newer = f"SELECT {draft.sheet.key.sql('n')} FROM {table_sql(draft.sheet)} n"
                draft.take("superseded_by", older, f"({newer} WHERE {older.sql('n')} = {draft.columns['id']} LIMIT 1)")
                draft.lookups.append((draft.sheet, older))
            self.take(draft, "entities", leading_to("entity"))
        if draft.kind in ("audit", "hit"):
            self.take(draft, "recall", leading_to("recall")[:1] if draft.kind == "hit" else [])
            changed = [f for f in leading_to("memory") if f.shape != "list" and not fit(f.name, FIELDS["sources"])]
            subject = [f for f in loose if fit(f.name, f"{TABLES['memory']} target record row item entity object")]
            self.take(draft, "memory", changed if changed and draft.kind == "hit" else (changed or subject)[:1])
        if draft.kind == "audit":
            self.take(draft, "job", leading_to("job")[:1])
        if draft.kind in ("memory", "audit"):
            named = [field for field in loose if field in draft.free and fit(field.name, FIELDS["sources"])]
            parents = [
                field
                for field in leading_to("memory")
                if fit(field.name, FIELDS["sources"]) or field.shape == "list" or draft.sheet not in field.targets
            ]
            self.take(draft, "sources", [*dict.fromkeys([*leading_to("message"), *parents, *named])])
        if draft.kind == "job":
            made = [f for f in (*leading_to("memory"), *loose) if fit(f.name, FIELDS["outputs"])]
            plain = [f for f in leading_to("memory") if not fit(f.name, FIELDS["inputs"])]
            if sum(other.kind == "memory" for other in self.drafts) > 1 and not leading_to("message"):
                # Work between two layers takes from the lower.
                plain = sorted(plain, key=_height)[1:]
            self.take(draft, "outputs", made or plain)
            named = [field for field in loose if field in draft.free and fit(field.name, FIELDS["inputs"])]
            self.take(draft, "inputs", [*leading_to("message", "memory"), *named])
        if draft.kind == "recall":
            lists = [field for field in draft.shaped("list") if not field.items or type(field.items[0]) is not float]
            lists = [field for field in lists if not fit(field.name, FIELDS["score"])]
            self.take(draft, "hits", [field for field in lists if self.target(field, "memory")])
            if not any(column.partition(".")[0] == "hits" for column in draft.columns):
                draft.take("hits", best(lists, "hits"))
        if draft.kind == "answer":
            self.take(draft, "recalls", leading_to("recall"))
            self._recalls_of(draft)

    def _recalls_of(self, answer: Draft) -> None:
        for recall in (draft for draft in self.drafts if draft.kind == "recall" and "recalls" not in answer.columns):
            back = next((field for field in recall.sheet.fields if answer.sheet in field.targets), None)
            if recall.sheet is answer.sheet:
                answer.columns["recalls"] = answer.columns["id"]
            elif back and recall.sheet.key:
                answer.columns["recalls"] = _gathered(answer, recall.sheet, recall.sheet.key, back)

    def join_table(self, sheet: Sheet) -> None:
        """A table of pairs becomes a list on the entry that one half of each pair belongs to."""
        ends = [field for field in sheet.fields if self.target(field) and field.shape != "list"]
        if len(ends) == 1:
            ends += [
                f for f in sheet.shaped(*KEYLIKE) if not f.targets and _is_pointer(f) and fit(f.name, FIELDS["sources"])
            ]
        if len(ends) < 2:
            return
        # The owner is the later end: a recall before a job before a memory, and a child before its parent.
        order = ("recall", "job", "memory", "answer", "message", "entity", "audit")

        def place(end: Field) -> tuple[int, bool, int]:
            first = min((order.index(draft.kind) for draft in self.leads(end)), default=len(order))
            return first, bool(fit(end.name, FIELDS["sources"])), -_height(end)

        ends.sort(key=place)
        own, other = ends[0], ends[1]
        owner = min(self.leads(own), key=lambda draft: order.index(draft.kind))
        kinds = {draft.kind for draft in self.leads(other)} or {"message"}
        if owner.kind == "recall" and "memory" in kinds:
            hits = Draft(owner.database, sheet, "hit")
            hits.take("recall", own)
            self.take(hits, "memory", [field for field in ends[1:] if self.target(field, "memory")])
            hits.named("score", "number")
            hits.named("rank", "integer")
            hits.lookups.append((sheet, own))
            self.drafts.append(hits)
            return
        # Pairs that each name their relation are the edges of a graph, and do not say what came from what.
        derived = other.targets != own.targets or (
            fit(other.name, FIELDS["sources"]) and all(field in ends for field in sheet.shaped("label"))
        )
        for far in ends[1:]:
            if owner.kind == "memory" and self.target(far, "entity"):
                name = "entities"
            elif owner.kind == "memory" and derived and (not far.targets or self.target(far, "message", "memory")):
                name = "sources"
            elif owner.kind == "job" and self.target(far, "message", "memory"):
                taken = self.target(far, "message") or fit(f"{sheet.name} {far.name}", FIELDS["inputs"])
                name = "inputs" if taken else "outputs"
            else:
                continue
            for column, test in self._columns(name, sheet, far, "j"):
                owner.columns.setdefault(column, _gathered(owner, sheet, far, own, test))
            owner.borrowed.append(sheet)

    def take(self, draft: Draft, name: str, fields: list[Field]) -> None:
        for field in fields:
            for column, test in self._columns(name, draft.sheet, field, "t"):
                if column not in draft.columns:
                    draft.take(column, field, f"CASE WHEN {test} THEN {field.sql()} END" if test else None)
            if name in ("recall", "memory") and draft.kind == ("hit" if name == "recall" else "audit"):
                draft.lookups.append((draft.sheet, field))

    def _columns(self, name: str, sheet: Sheet, pointer: Field, alias: str) -> Iterator[tuple[str, str]]:
        """The column that a pointer becomes; or several, each with its test, where another column says the kind."""
        found = self.leads(pointer, *([_ONE_KIND[name]] if name in _ONE_KIND else ("message", "memory")))
        own = set(stem(pointer.name))
        labels = (f for f in sheet.shaped("label") if own < set(stem(f.name)) <= own | {"type", "kind", "table"})
        switch = next(labels, None)
        if switch and not found:
            for value in sorted({value for value in switch.values if re.fullmatch(r"\w+", str(value), re.ASCII)}):
                origins = [draft for draft in self.drafts if draft.kind in ("message", "memory")]
                fitting = [draft for draft in origins if fit(draft.sheet.name, [value])] or [
                    draft for draft in origins if fit(value, TABLES[draft.kind])
                ]
                if len(fitting) == 1:
                    yield f"{name}.{fitting[0].name or fitting[0].kind}", f"{switch.sql(alias)} = '{value}'"
        elif len(found) == 1 and (found[0].name or name not in _ONE_KIND):
            yield f"{name}.{found[0].name or found[0].kind}", ""
        else:
            yield name, ""

    def leads(self, pointer: Field, *kinds: str) -> list[Draft]:
        """One entry for each kind and table. Of an exchange's two messages, a pointer means the user's."""
        found = (d for d in reversed(self.drafts) if d.sheet in pointer.targets and d.kind != "hit")
        return list({(d.sheet, d.kind): d for d in found if not kinds or d.kind in kinds}.values())

    def target(self, pointer: Field, *kinds: str) -> bool:
        return bool(self.leads(pointer, *kinds))


def _height(pointer: Field) -> int:
    """How far up the usual layers of memory a pointer leads."""
    layers = ("observation", "fact", "heuristic", "insight", "summary", "principle", "rule")
    return max(
        (n for n, layer in enumerate(layers) for table in pointer.targets if layer in words(table.name)), default=0
    )


def _leads_later(sheet: Sheet, pointer: Field) -> bool:
    """Whether a pointer within a table always leads to a later row, as a successor is and no source can be."""
    if pointer.targets != [sheet] or not sheet.key or not sheet.times:
        return False
    written = dict(zip(map(str, sheet.key.cells), sheet.times, strict=True))
    ends = zip(sheet.times, map(str, pointer.cells), strict=True)
    return {written[key] > at for at, key in ends if key in written} == {True}


def _is_pointer(field: Field) -> bool:
    """Whether a column's name and values are those of ids. Words, file names and links are not."""
    if any(isinstance(item, str) and not re.fullmatch(r"[\w:-]*\d[\w:-]*", item) for item in field.items):
        return False
    named = stem(field.name) != words(field.name) or field.shape == "list" or words(field.name)[-1:] == ["by"]
    return named and not fit(field.name, f"{FIELDS['thread']} {FIELDS['user']}")


def _gathered(owner: Draft, sheet: Sheet, value: Field, back: Field, test: str = "") -> str:
    owner.lookups.append((sheet, back))
    key, ours = back.sql("j"), owner.columns["id"]
    if owner.sheet.key and back.type != owner.sheet.key.type and "uuid" in (back.type, owner.sheet.key.type):
        key, ours = owner.as_text(key), owner.as_text(ours)
    gathers = {"sqlite": "NULLIF(json_group_array({}), '[]')", "mysql": "json_arrayagg({})"}
    gather = gathers.get(owner.database.dialect, "array_agg({})")
    where = f"{key} = {ours}{f' AND {test}' if test else ''}"
    return f"(SELECT {gather.format(value.sql('j'))} FROM {table_sql(sheet)} j WHERE {where})"
