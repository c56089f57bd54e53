"""Which columns say whose record a row is."""

import re

from whymem_adapters.guess.drafts import Draft, table_sql
from whymem_adapters.guess.kinds import KEYLIKE, best, owners, reply_rows
from whymem_adapters.guess.survey import Field, Sheet
from whymem_adapters.guess.words import FIELDS, fit, stem, words


def add_scopes(drafts: list[Draft], sheets: list[Sheet]) -> None:
    """Memories decide the keys, since theirs are what a search filters on. Other entries follow where they can."""
    sure = [draft for draft in drafts if not draft.sheet.doubt] or drafts
    leading = [d for d in sure if d.kind == "memory"] or [d for d in sure if d.kind == "message"]
    keys: dict[str, list[Field]] = {}
    for draft in leading:
        found = _owners(draft.sheet, draft.free, sheets)
        for _, parent in [] if found else _parents(draft.sheet):
            found = found or _owners(parent, parent.fields, sheets)
        for key, field in found.items():
            keys.setdefault(key, []).append(field)
    if len(keys) == 1 and "agent" not in keys:
        # A bare `--scope x` means the user.
        keys = {"user": next(iter(keys.values()))}
    for draft in drafts:
        if draft.kind != "hit":
            _add(draft, keys)


def _add(draft: Draft, keys: dict[str, list[Field]]) -> None:
    scope = {}
    for key, known in keys.items():
        if found := _same(draft.free, key, known):
            scope[f"scope.{key}"] = _addressee(draft, found) or found.sql()
            draft.take(f"scope.{key}", found, scope[f"scope.{key}"])
            draft.lookups += [(draft.sheet, found)] if len(scope) == 1 else []
        # An audit row with no scope gets its memory's from the core.
        elif draft.kind != "audit" and (sql := _inherited(draft, draft.sheet, "t", key, known)):
            scope[f"scope.{key}"] = sql
    if (keys or draft.kind == "memory") and not scope and draft.kind != "audit":
        draft.remarks.append("No column was seen to say whose rows these are. Add a scope if one does.")
    draft.columns = {"id": draft.columns["id"], **scope, **draft.columns}


def _addressee(draft: Draft, owner: Field) -> str | None:
    """Where the owner column names each message's author, a reply belongs to the author of the one it answers."""
    sheet = draft.sheet
    answered = next((field for field in sheet.shaped(*KEYLIKE) if field.targets == [sheet]), None)
    replies = reply_rows(sheet) if answered and sheet.kind == "message" else set()
    bots = {owner.cells[row] for row in replies}
    if not (answered and sheet.key and len(bots) == 1) or owner.cells.count(*bots) > len(replies):
        return None
    draft.joins += f"\nLEFT JOIN {table_sql(sheet)} asked ON {sheet.key.sql('asked')} = {answered.sql()}"
    draft.joins += f" AND lower({draft.as_text(role)}) = 'assistant'" if (role := draft.columns.get("role")) else ""
    return f"COALESCE({owner.sql('asked')}, {owner.sql()})"


def _inherited(draft: Draft, sheet: Sheet, alias: str, key: str, known: list[Field]) -> str | None:
    """The owner of the thread or message that a row belongs to, at most two joins away."""
    for pointer, parent in _parents(sheet):
        assert parent.key
        name, joins = f"{alias}{sheet.fields.index(pointer)}".replace("t", "o"), draft.joins
        # A foreign key may lead to a unique column that is not the primary key.
        target = next((f for f in (parent.key, *parent.fields) if f.telling & pointer.telling), parent.key)
        sides = [target.sql(name), pointer.sql(alias)]
        if pointer.type != target.type and not ("int" in pointer.type and "int" in target.type):
            sides = [draft.as_text(side) for side in sides]
        join = f"\nLEFT JOIN {table_sql(parent)} {name} ON {' = '.join(sides)}"
        draft.joins += "" if join in draft.joins else join
        found = _same([field for field in parent.fields if field is not parent.key], key, known)
        if sql := found.sql(name) if found else alias == "t" and _inherited(draft, parent, name, key, known):
            draft.borrowed.append(parent)
            return sql
        draft.joins = joins
    return None


def _parents(sheet: Sheet) -> list[tuple[Field, Sheet]]:
    single = [(field, field.targets[0]) for field in sheet.fields if len(field.targets) == 1 and field.shape != "list"]
    return [
        (field, parent) for field, parent in single if parent.key and parent is not sheet and parent.kind != "memory"
    ]


def _same(fields: list[Field], key: str, known: list[Field]) -> Field | None:
    possible = [field for field in fields if field.shape in KEYLIKE]
    for item in possible:
        if any(stem(item.name) == stem(o.name) or (item.targets and item.targets == o.targets) for o in known):
            return item
    theirs = {value for other in known for value in other.telling}
    shared = (field for field in possible if not theirs.isdisjoint(field.distinct))
    plain = [field for field in possible if not fit(field.name, FIELDS["not_owner"])]
    return next(shared, None) or (best(plain, key) if any(fit(o.name, FIELDS.get(key, "")) for o in known) else None)


def _owners(sheet: Sheet, fields: list[Field], sheets: list[Sheet]) -> dict[str, Field]:
    possible = [field for field in owners(sheet, sheets) if field in fields]
    found = {key: field for key in ("user", "agent") if (field := best(possible, key))}
    if group := best(possible, "group"):
        found[re.sub(r"\W", "_", "_".join(stem(group.name)), flags=re.ASCII)] = group
    # Whatever a team calls its users, theirs is the likeliest column. Beside a named owner it must be a key.
    spare = [
        f for f in possible if f not in found.values() and (not found or f.targets or stem(f.name) != words(f.name))
    ]
    return {"user": spare[0], **found} if spare and "user" not in found else found
