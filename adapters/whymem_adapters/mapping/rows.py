"""From rows to records. Values are converted a column at a time, which costs far less than a row at a time."""

import csv
import itertools
import json
import struct
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import lru_cache, partial
from typing import Any

from sqlalchemy import case, literal_column

from whymem.adapter import HIT_PARSERS, PARSERS_BY_KIND, Gap, Scope, parse_scope, plain
from whymem.adapter.sql import Database, Row
from whymem.adapter.sql.conditions import Column, Conditions, Expression
from whymem_adapters.mapping.documents import text_at
from whymem_adapters.mapping.keys import key_text, pointer_reader
from whymem_adapters.mapping.source import POINTERS, SINGLE_POINTERS, Source

Parser = Callable[[Any], Any]
Fields = dict[str, Any]

_KEYS = frozenset({"id", "native_id", "thread"})
_TEXTS = frozenset({"text", "before", "after", "name", "error", "query", "question", "reason"})
_TIME_TYPES = frozenset({"timestamp", "timestamptz", "date"})
_BAD_VALUE = (ValueError, TypeError, OverflowError, RecursionError)
_DETAILED_GAPS = 3


def read_scope(parts: Sequence[str], values: Row) -> Scope | None:
    """A row's scope, from the values of its scope columns. Raises ValueError for one that is malformed."""
    if "" not in parts:
        return parse_scope({p: key_text(v) for p, v in zip(parts, values, strict=True) if v is not None}) or None
    if values[0] is None or not (text := key_text(values[0])):
        return None
    try:
        return parse_scope(json.loads(text) if text.lstrip().startswith("{") else text)
    except json.JSONDecodeError:
        return parse_scope(text)


class RowReader:
    """Reads one source's rows as the fields of its records."""

    def __init__(self, database: Database, source: Source, sources: Sequence[Source], *, embeddings: bool) -> None:
        self._source, self._sources, self._store = source, sources, database.label
        # CockroachDB's integer keys come from each node's clock, and prove no order.
        self._ordered = not database.cockroach
        self._parsers = HIT_PARSERS | {"rank": float} if source.kind == "hit" else PARSERS_BY_KIND[source.kind]
        self._plan = [
            (name, part, column, self._parser(name, part, column))
            for name, columns in source.fields.items()
            for part, column in columns.items()
            if embeddings or name != "embedding"
        ]
        self.query = source.select(*(_selected(database.conditions, name, column) for name, _, column, _ in self._plan))
        self._scope = lru_cache(10_000)(partial(read_scope, list(source.fields.get("scope", ()))))
        self._gaps = 0

    def read(self, rows: Sequence[Row]) -> list[Fields | Gap]:
        bad: dict[int, str] = {}
        parts: dict[str, dict[str, Sequence[Any]]] = {}
        for (name, part, column, parser), values in zip(self._plan, zip(*rows, strict=True), strict=True):
            is_time = column.type == "timestamptz" and (name == "at" or name.endswith("_at"))
            is_ready = is_time and all(value is None or value.tzinfo is UTC for value in values)
            converted = values if is_ready or parser is None else _converted(parser, values, name, bad)
            parts.setdefault(name, {})[part] = converted
        columns = {name: self._joined(name, found, bad) for name, found in parts.items()}
        if "id" in columns:
            self._identify(columns)
        if self._source.kind == "message":
            # A turn that only calls a tool has no text, and is not a bad row.
            columns["text"] = [text or "" for text in columns["text"]]
        for name in ("recall",) if self._source.kind == "hit" else ("id", "text", "of"):
            if None in columns.get(name, ()):
                bad |= {n: f"its `{name}` is NULL" for n, value in enumerate(columns[name]) if value is None} | bad
        found = list(map(dict, map(zip, itertools.repeat(list(columns)), zip(*columns.values(), strict=True))))
        if bad:
            return [self._gap(fields, bad[n]) if n in bad else fields for n, fields in enumerate(found)]
        return [*found]

    def _parser(self, name: str, part: str, column: Column) -> Parser | None:
        """What converts a column's values, or None if they need no converting here."""
        if name in self._source.paths:
            return partial(text_at, self._source.paths[name])
        is_text = column.type in ("text", "varchar")
        if name in ("id", "scope") or (is_text and name in _TEXTS):
            return None
        if name in POINTERS:
            pointer = pointer_reader(name, part, self._sources)
            if name in SINGLE_POINTERS:
                return pointer
            if pointer is key_text and column.type in ("_text", "_varchar", "_uuid"):
                return lambda value: tuple(filter(None, value))
            return lambda value: tuple([pointer(item) for item in _items(value) if item is not None and item != ""])
        if part and name != "hits":
            return plain if name == "extra" else key_text
        parse: Parser = self._parsers[name]
        if name in _KEYS:
            return key_text
        if name == "hits":
            pointer = pointer_reader("memory", part, self._sources)
            return lambda value: parse([_with_pointer(item, pointer) for item in _items(value)])
        if name in ("aliases", "embedding"):
            return lambda value: parse(_floats(value) if name == "embedding" else _items(value))
        if name in ("extra", "origin"):
            return lambda value: parse(_decoded(value))
        if name in _TEXTS:
            return parse
        if is_text:
            return lru_cache(256)(parse)
        return lambda value: parse(value.decode() if type(value) is bytes else value)

    def _joined(self, name: str, parts: dict[str, Sequence[Any]], bad: dict[int, str]) -> Sequence[Any]:
        """One value a row, from all the columns of a field."""
        rows = zip(*parts.values(), strict=True)
        if name == "scope":
            return _converted(self._scope, list(rows), name, bad)
        if name in ("extra", "origin"):
            return [_gathered(dict(zip(parts, values, strict=True))) for values in rows]
        if len(parts) == 1:
            return next(iter(parts.values()))
        present = ([value for value in values if value is not None] for values in rows)
        return [None if not found else found[0] if name in SINGLE_POINTERS else sum(found, ()) for found in present]

    def _identify(self, columns: dict[str, Sequence[Any]]) -> None:
        source, raw = self._source, columns["id"]
        keys = [(value or None) if value is None or type(value) is str else key_text(value) for value in raw]
        native = [
            text if source.qualified or type(value) in (int, float) else None
            for value, text in zip(raw, keys, strict=True)
        ]
        columns["id"] = [source.prefix + own if own else text for own, text in zip(native, keys, strict=True)]
        columns.setdefault("native_id", native)
        if self._ordered and source.integer:
            columns.setdefault("seq", [value if type(value) is int else None for value in raw])
        store, table = self._store, source.table or source.kind
        origins = [{"store": store, "table": table, "key": text} for text in keys]
        if "origin" in columns:
            origins = [ours | (theirs or {}) for ours, theirs in zip(origins, columns["origin"], strict=True)]
        columns["origin"] = origins

    def _gap(self, fields: Fields, problem: str) -> Gap:
        self._gaps += 1
        source = self._source
        table, name = source.table or source.title, fields.get("id") or fields.get("recall")
        reason = f"{f'row {name}' if name else 'a row'} of {table} was skipped: {problem}"
        if self._gaps > _DETAILED_GAPS:
            reason = f"more rows of {table} were skipped for bad values"
        return Gap(reason, of="recall" if source.kind == "hit" else source.kind, id=name, bad_row=True)


def _selected(conditions: Conditions, name: str, column: Column) -> Expression:
    if name in _KEYS or name == "scope" or (name in SINGLE_POINTERS and column.type not in ("json", "jsonb")):
        return conditions.key(column).sql
    if column.type in _TIME_TYPES:
        # `infinity` means never, and the driver cannot load it.
        return case((column.sql.between(literal_column("'0001-01-02'"), literal_column("'9999-12-30'")), column.sql))
    return conditions.text(column) if column.type == "bpchar" else column.sql


def _converted(parser: Parser, values: Sequence[Any], name: str, bad: dict[int, str]) -> list[Any]:
    blank = None if name in _TEXTS else ""
    try:
        return [None if value is None or value == blank else parser(value) for value in values]
    except _BAD_VALUE:
        converted: list[Any] = [None] * len(values)
    for number, value in enumerate(values):
        try:
            converted[number] = None if value is None or value == blank else parser(value)
        except _BAD_VALUE as error:
            bad.setdefault(number, f"bad `{name}`: {error}")
    return converted


def _gathered(parts: dict[str, Any]) -> dict[str, Any] | None:
    whole = parts.pop("", None) or {}
    return whole | {name: value for name, value in parts.items() if value is not None} or None


def _decoded(value: Any) -> Any:
    if isinstance(value, str | bytes) and value.lstrip()[:1] in ("{", b"{"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def _items(value: Any) -> Sequence[Any]:
    """The items of an SQL array, a JSON array, either of them as text, or one value."""
    if isinstance(value, bytes) and value[:1] + value[-1:] == b"[]" and value.isascii():
        value = value.decode()
    if isinstance(value, str):
        text = value.strip()
        if text.startswith("[") or text == "null":
            return json.loads(text) or ()
        if text.startswith("{") and text.endswith("}"):
            return [item for item in next(csv.reader([text[1:-1]], escapechar="\\"), []) if item != "NULL"]
    return value if isinstance(value, list | tuple) else (value,)


def _floats(value: Any) -> Sequence[Any]:
    if isinstance(value, bytes) and not (value.startswith(b"[") and value.isascii()):
        if len(value) % 4:
            raise ValueError(f"{len(value)} bytes are not a whole number of 32-bit floats")
        return struct.unpack(f"<{len(value) // 4}f", value)
    return _items(value)


def hit_key(hit: dict[str, Any]) -> str:
    """The key under which a logged hit names its memory."""
    ids = [key for key in map(str, hit) if key.endswith(("_id", "Id")) and not key.startswith(("user", "agent", "run"))]
    return next((name for name in ("memory", "memory_id", "id") if name in hit), ids[0] if len(ids) == 1 else "memory")


def _with_pointer(hit: Any, pointer: Parser) -> Any:
    if not isinstance(hit, dict):
        return pointer(hit)
    if "memory" in hit and pointer is key_text:
        return hit
    # Applications log what their search returned, which seldom uses our names.
    hit = dict(hit)
    for ours, theirs in (("memory", (hit_key(hit),)), ("score", ("similarity",)), ("text", ("content",))):
        if ours not in hit and (found := next((name for name in theirs if name in hit), None)):
            hit[ours] = hit.pop(found)
    return hit if hit.get("memory") is None else {**hit, "memory": pointer(hit["memory"])}
