"""What a database holds: its tables, what each column's values look like, and which columns point where."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from sqlalchemy import Text, cast, null, select
from sqlalchemy.dialects import mysql, postgresql, sqlite

from whymem.adapter import parse_time, time_or_none
from whymem.adapter.chat import content_text
from whymem.adapter.sql import Database, QueryError, Table
from whymem.adapter.sql.conditions import Column
from whymem_adapters.guess.words import FIELDS, fit, stem, words
from whymem_adapters.mapping.documents import decode, json_sql
from whymem_adapters.mapping.rows import hit_key

SAMPLE_ROWS = 200

_SECRET = "password passwd secret token hash salt api_key apikey credential"
_RESERVED = {word for sql in (mysql, postgresql, sqlite) for word in sql.dialect.preparer.reserved_words}
_VIRTUAL = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"
_SHADOW = (
    r"(_(content|data|idx|docsize|config|seg\w+|stat|node|parent|rowids?|info|auxiliary|\w*chunks\d*|metadata\w+))?"
)
# Three words, or five letters of a script that may have no spaces.
_PROSE = re.compile(r"[^\W\d]\S*\s+\S+\s+\S|^.{4,}[\u0e00-\U0010ffff]")
_JSON_DEPTH = 3


@dataclass(eq=False)
class Field:
    """A column, or a key inside a column of documents."""

    name: str
    template: str
    """Its SQL, with `@` before the column for the table's alias."""
    type: str
    cells: list[Any]
    """Its value in each sampled row, with documents decoded."""
    path: str = ""
    """For a text that SQL cannot take out of its document, the path that a mapping gives, as in `.$.content`."""
    indexed: bool = False
    targets: list["Sheet"] = field(default_factory=list)
    """The tables whose keys it holds."""

    def __post_init__(self) -> None:
        self.values = [cell for cell in self.cells if cell is not None and cell != ""]
        self.distinct = set(map(str, self.values))
        self.shape = _shape(self.name, self.type, self.values)

    def sql(self, alias: str = "t") -> str:
        return self.template.replace("@", f"{alias}.", 1)

    @cached_property
    def moments(self) -> list[datetime | None]:
        return [time_or_none(cell) for cell in self.cells]

    @property
    def telling(self) -> set[str]:
        """Its values that would be no coincidence in another table. Small numbers turn up in every one."""
        return {item for item in map(str, self.items) if not re.fullmatch(r"-?\d{1,6}", item)}

    @property
    def items(self) -> list[Any]:
        """The sample's values, with lists opened and a hit's id taken from its object."""
        found = [item for value in self.values for item in (value if isinstance(value, list) else [value])]
        named = (item.get(hit_key(item)) for item in found if type(item) is dict)
        return [item for item in (*found, *named) if type(item) in (str, int)]


@dataclass(eq=False)
class Sheet:
    """A table, with a sample."""

    name: str
    table: Table
    fields: list[Field]
    small: bool
    keys: list[Field] = field(default_factory=list)
    kind: str | None = None
    doubt: str | None = None
    """Why its kind is unsure. Its entries are then written as comments."""
    is_copy: bool = False
    """Whether it seems to repeat the rows of another table."""

    @property
    def key(self) -> Field | None:
        return self.keys[0] if len(self.keys) == 1 else None

    @property
    def times(self) -> list[datetime]:
        """Each sampled row's time, from the first column that has one in every row."""
        filled = (field.moments for field in self.shaped("time") if None not in field.moments)
        return list(filter(None, next(filled, [])))

    def shaped(self, *shapes: str) -> list[Field]:
        return [field for field in self.fields if field.shape in shapes and field is not self.key]

    def points_to(self, other: "Sheet") -> bool:
        return any(other in field.targets for field in self.fields)

    def pointing_to(self, *kinds: str) -> list[Field]:
        return [field for field in self.fields if any(target.kind in kinds for target in field.targets)]


def name_sql(name: str) -> str:
    """A name as a person would write it: in quotes only where it must be."""
    plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name not in _RESERVED
    return name if plain else '"' + name.replace('"', '""') + '"'


def survey(database: Database) -> tuple[list[Sheet], dict[str, str]]:
    """The tables that can be read, and why each of the others cannot."""
    sheets, left_out = [], {}
    virtual = [name for (name,) in database.rows(_VIRTUAL)] if database.dialect == "sqlite" else []
    for name, table in database.tables().items():
        if index := next((index for index in virtual if re.fullmatch(re.escape(index) + _SHADOW, name)), None):
            left_out[index] = "it is a search index, which only copies another table"
        elif not name.startswith("sqlite_"):
            try:
                sheets.append(_sampled(database, name, table))
            except QueryError as error:
                left_out[name] = f"it cannot be read ({error})"
    _declared_keys(database, sheets)
    for sheet in sheets:
        own: tuple[list[str], ...] = ([], stem(sheet.table.name), stem(sheet.table.name)[-1:])
        named = (f for f in sheet.fields if stem(f.name) in own and stem(f.name) != words(f.name) and not f.targets)
        sheet.keys = sheet.keys or [f for f in named if len(f.distinct) == len(f.cells)][:1]
    numbered = {value for sheet in sheets if sheet.key and sheet.key.shape == "integer" for value in sheet.key.distinct}
    for sheet in sheets:
        # A chat platform's id looks like an epoch, until it turns up as a key.
        for time in sheet.shaped("time"):
            time.shape = "integer" if time.distinct & numbered and not fit(time.name, FIELDS["at"]) else "time"
        for other in sheet.shaped("label", "integer", "list", "unknown"):
            other.targets = other.targets or _targets(database, sheet, other, sheets)
    return sheets, left_out


def _sampled(database: Database, name: str, table: Table) -> Sheet:
    # A column that looks like a secret is neither read nor mapped.
    columns = {
        column: kind
        for column, kind in table.columns.items()
        if not fit(column, _SECRET) and column not in ("rowid", "crdb_internal_expiration")
    }
    source = table.clause()
    selected = [
        cast(source.c[column], Text) if kind.startswith(("time", "date")) else source.c[column]
        for column, kind in columns.items()
    ]
    rows = database.rows(select(*selected, null()).select_from(source).limit(SAMPLE_ROWS))
    fields = [
        field
        for number, (column, kind) in enumerate(columns.items())
        for field in _fields(database, column, kind, [row[number] for row in rows])
    ]
    return Sheet(name, table, fields, small=len(rows) < SAMPLE_ROWS)


def _fields(database: Database, column: str, kind: str, stored: list[Any]) -> Iterator[Field]:
    """A column, and whatever its documents hold."""
    sql, cells = f"@{name_sql(column)}", [decode(cell) for cell in stored]
    decoded = [raw for raw, cell in zip(stored, cells, strict=True) if cell is not raw]
    # SQL can look inside a column only if every row is JSON, encoded once.
    is_json = all(re.match(r'\s*(\{\s*["}]|\[)', raw) for raw in decoded if isinstance(raw, str))
    is_json &= all(isinstance(cell, dict | list | None) for cell in cells)

    def below(path: list[str], cells: list[Any]) -> Iterator[Field]:
        # The old and new rows of a change log hold the same keys.
        name = "_".join([column, *path]) if not path or fit(column, "old new before after previous") else path[-1]
        if not path and 2 * sum(isinstance(cell, dict) for cell in cells) > sum(cell is not None for cell in cells):
            yield Field(name, sql, kind, [cell if isinstance(cell, dict) else None for cell in cells])
        elif any(map(_is_parts, cells)) or (path and not is_json) or (not path and len(decoded) > len(cells) / 2):
            texts = [None if isinstance(cell, list) and not _is_parts(cell) else content_text(cell) for cell in cells]
            if (text := Field(name, sql, kind, texts, path=".".join([".$", *path]))).shape == "prose":
                yield text
            elif not path:
                yield Field(name, sql, kind, cells)
            return
        elif path:
            yield Field(name, json_sql(database, sql, *path), "text", cells)
        else:
            yield Field(name, sql, kind, cells if any(isinstance(cell, list) for cell in cells) else stored)
            return
        for key in dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell):
            if len(path) < _JSON_DEPTH and re.fullmatch(r"(?a)[A-Za-z_]\w{0,24}", str(key)) and not fit(key, _SECRET):
                yield from below([*path, key], [cell.get(key) if isinstance(cell, dict) else None for cell in cells])

    return below([], cells)


def _is_parts(value: Any) -> bool:
    """Whether a value is a message's content as a list of parts, and not a list of hits or of whole messages."""
    parts = [part for part in value if isinstance(part, dict)] if isinstance(value, list) else []
    return any("text" in part and not part.keys() & {"score", "role", hit_key(part)} for part in parts)


def _shape(name: str, kind: str, values: list[Any]) -> str:
    named_vector = fit(name, "embedding vector vec emb")
    if kind in ("vector", "halfvec") or (named_vector and all(isinstance(v, list | bytes) for v in values)):
        return "vector" if values or kind != "text" or stem(name)[-1] != "model" else "unknown"
    if kind.startswith("_") or (values and any(isinstance(value, list) for value in values)):
        return "list"
    if values and all(isinstance(value, dict) for value in values):
        return "object"
    if kind.startswith(("timestamp", "date")) or (values and _are_times(name, values)):
        return "time"
    if kind.startswith("bool") or (values and all(isinstance(value, bool) for value in values)):
        return "flag"
    if not values:
        return "integer" if "int" in kind else "number" if re.match("real|float|double|numeric", kind) else "unknown"
    if all(isinstance(value, int) for value in values):
        return "integer"
    if all(isinstance(value, int | float | Decimal) for value in values):
        return "number"
    texts = [value for value in values if isinstance(value, str)]
    wordy = sum(bool(_PROSE.search(text[:500])) for text in texts)
    return "prose" if texts and wordy >= 0.3 * len(texts) else "label"


def _are_times(name: str, values: list[Any]) -> bool:
    # The ids of chat platforms look like epochs, but they recur, and in no order.
    numbers = [value for value in values if isinstance(value, int)]
    falls = sum(later < earlier for earlier, later in itertools.pairwise(numbers))
    if len(set(numbers)) < 0.8 * len(numbers) < 4 * falls and not fit(name, FIELDS["at"]):
        return False
    is_id = words(name)[-1:] == ["id"] or fit(name, FIELDS["user"]) > 2
    try:
        return all(isinstance(v, date) or (not is_id and 2000 <= parse_time(v).year < 2200) for v in values)
    except ValueError:
        return False


def _declared_keys(database: Database, sheets: list[Sheet]) -> None:
    by_name = {(sheet.table.schema, sheet.table.name.lower()): sheet for sheet in sheets}
    for sheet in sheets:
        with contextlib.suppress(QueryError):
            keys = database.keys(sheet.table)
            # A column comes before any JSON key of the same name.
            columns = {field.name: field for field in reversed(sheet.fields) if sheet.table.has(field.name)}
            sheet.keys = [columns[name] for name in keys.primary if name in columns]
            for name in keys.indexed & columns.keys():
                columns[name].indexed = True
            for name, schema, table in keys.foreign:
                if name in columns and (target := by_name.get((schema, table.lower()))):
                    columns[name].targets.append(target)


def _targets(database: Database, sheet: Sheet, pointer: Field, sheets: list[Sheet]) -> list[Sheet]:
    """Where a column leads that declares no foreign key: to the table that it is named for, or whose keys it holds."""
    keyed = [(other, other.key) for other in sheets if other.key]
    items = pointer.telling
    if items and (held := [other for other, key in keyed if _holds(database, other, key, items)]):
        return held
    # A key is often named for its table, and goes by that name everywhere.
    namesakes = [other for other, key in keyed if key.name == pointer.name and stem(key.name)]
    if len(namesakes) == 1 and namesakes != [sheet]:
        return namesakes
    fits, own = {}, words(pointer.name)
    for other, key in keyed:
        about = "".join(word for word in stem(pointer.name) if word not in words(key.name))
        if other is not sheet and (stem(pointer.name) != own or pointer.shape == "list" or own[1:] == words(key.name)):
            # Plurals change the end of a word in most languages, and frameworks put a prefix before a table's name.
            names = ("".join(stem(other.table.name)), *stem(other.table.name)[-1:])
            alike = any(about.startswith(name[: max(4, len(about) - 1, len(name) - 2)]) for name in names if name[3:])
            last = stem(pointer.name)[-1:] == stem(other.table.name)[-1:] != []
            fits[other] = fit(pointer.name, [other.table.name]) or (0.5 if alike or last else 0)
    best = [other for other in fits if fits[other] and fits[other] == max(fits.values())]
    return best if len(best) == 1 else []


def _holds(database: Database, sheet: Sheet, key: Field, items: set[str]) -> bool:
    if not items.isdisjoint(map(str, key.values)):
        return True
    if sheet.small or not key.indexed or key.shape not in ("label", "integer", "time"):
        return False
    column = Column(sheet.table.clause(key.name).c[key.name], "" if database.dialect == "sqlite" else key.type)
    try:
        return bool(database.rows(select(column.sql).where(database.conditions.equals(column, items)).limit(1)))
    except QueryError:
        return False
