"""A collection on PostgreSQL or MySQL: a table of `id`, `vector` and `payload`, or Supabase's `vec` and `metadata`."""

from collections.abc import Collection as Many
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Text, Uuid, cast, func, literal_column, select

from whymem.adapter import Gap, Scope, Selection
from whymem.adapter.sql import Database, QueryError, Table
from whymem.adapter.sql.conditions import ALWAYS, NEVER, Column, Condition, all_of, any_of
from whymem_adapters.mapping.documents import decode, json_sql
from whymem_adapters.mem0.collection import Collection, Point
from whymem_adapters.mem0.payloads import CAMEL_CASE_OWNERS, SCOPE_KEYS, scope_of

_FIRST_PAGE, _PAGE = 250, 5000


class SqlCollection(Collection):
    def __init__(self, database: Database, name: str, table: Table) -> None:
        self._database, self._table = database, table
        self.store, self.name = database.label, name
        self.backend = "mysql" if database.dialect == "mysql" else "pgvector"
        columns, self._uuid_keys = table.clause().c, table.columns["id"] == "uuid"
        self._id = Column(columns.id, "uuid") if self._uuid_keys else Column(columns.id)
        self._vector, self._payload = (
            (columns.vec, columns.metadata) if "vec" in columns else (columns.vector, columns.payload)
        )
        self._points = select(columns.id, self._payload, self._vector.is_not(None))

    @cached_property
    def hidden(self) -> str | None:  # type: ignore[override]  # It takes a query, which only coverage needs.
        try:
            self._database.rows(select(self._id.sql).limit(1))
            if self._database.row_security(self._table.sql):
                return f"a row security policy may hide rows of `{self.name}` from this role"
        except QueryError as error:
            return self._unreadable(error)
        return None

    def points(self, selection: Selection, /) -> Iterator[Point | Gap]:
        try:
            rows = self._selected(selection) if selection.narrows else self._all()
            for key, stored, has_vector in rows:
                payload = decode(stored)
                yield Point(key, payload if isinstance(payload, dict) else {}, has_vector=bool(has_vector))
        except QueryError as error:
            yield Gap(self._unreadable(error), of="memory")

    def vectors(self, ids: Many[str], /) -> Mapping[str, tuple[float, ...]]:
        query = select(self._id.sql, cast(self._vector, Text))
        try:
            rows = self._database.rows(query.where(self._database.conditions.equals(self._id, ids)))
        except QueryError:
            return {}
        # A JSON column, unlike pgvector's, takes any value.
        lists = ((key, vector) for key, text in rows if isinstance(vector := decode(text), list))
        return {key: tuple(map(float, vector)) for key, vector in lists if set(map(type, vector)) <= {int, float}}

    def present(self, ids: Many[str], /) -> Iterable[str]:
        query = select(self._id.sql).where(self._database.conditions.equals(self._id, ids))
        try:
            return [key for (key,) in self._database.rows(query)]
        except QueryError:
            return []

    def scopes(self) -> Iterable[Scope]:
        try:
            rows = self._database.rows(select(*(self._field(name).sql for name in SCOPE_KEYS.values())).distinct())
        except QueryError:
            # Reading the points reports it.
            return []
        return list(filter(None, (scope_of(dict(zip(SCOPE_KEYS.values(), row, strict=True))) for row in rows)))

    def close(self) -> None:
        self._database.close()

    def _field(self, name: str) -> Column:
        # The name is a constant, not a parameter, so that an expression index of the application's can serve it.
        names = [name, CAMEL_CASE_OWNERS[name]] if self.camel_case_owners and name in CAMEL_CASE_OWNERS else [name]
        fields: list[ColumnElement[str]] = [
            self._payload.op("->>", return_type=Text)(literal_column(f"'{key}'")) for key in names
        ]
        if self.backend == "mysql":
            fields = [literal_column(json_sql(self._database, "payload", key), Text) for key in names]
        return Column(func.coalesce(*fields) if len(fields) > 1 else fields[0])

    def _all(self) -> Iterator[Any]:
        # By pages of the primary key, so that reading the first few points costs only those.
        ordered = self._points.order_by(self._id.sql)
        rows = self._database.rows(ordered.limit(_FIRST_PAGE))
        while rows:
            yield from rows
            last = cast(rows[-1][0], Uuid(as_uuid=False)) if self._uuid_keys else rows[-1][0]
            rows = self._database.rows(ordered.where(self._id.sql > last).limit(_PAGE))

    def _selected(self, selection: Selection) -> Iterator[Any]:
        by_id_or_words = self._database.conditions.matching(selection, key=self._id, texts=[self._field("data")])
        where = any_of([by_id_or_words, *self._in_scopes([scope or {} for scope in selection.scopes])])
        return iter(()) if where is NEVER else self._database.stream(self._points.where(where))

    def _in_scopes(self, scopes: list[Scope]) -> Iterator[Condition]:
        """Each scope by its widest key alone, which is the one that an application would index."""
        absent = ALWAYS
        for key, name in SCOPE_KEYS.items():
            values = {scope[key] for scope in scopes if key in scope}
            yield all_of([absent, self._database.conditions.equals(self._field(name), values)])
            scopes = [scope for scope in scopes if key not in scope]
            absent &= func.coalesce(self._field(name).sql, "") == ""
        if scopes:
            yield absent

    def _unreadable(self, error: QueryError) -> str:
        return f"cannot read Mem0's table `{self.name}` in {self.store}: {error}"
