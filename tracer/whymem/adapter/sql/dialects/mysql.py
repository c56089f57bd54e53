"""MySQL and MariaDB. Each query is a transaction of its own and is fetched whole, so no lock outlasts it."""

import contextlib
import math
import os
import re
import threading
import uuid
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
import sqlalchemy as sa
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions, convert_datetime

from whymem._files.deadline import check_deadline, seconds_left
from whymem._model.errors import StoreError
from whymem._model.passwords import without_secrets
from whymem.adapter.sql.base import (
    BATCH_ROWS,
    Database,
    Query,
    QueryError,
    Result,
    Row,
    Table,
    spooled,
    statement_seconds,
)
from whymem.adapter.sql.conditions import (
    ALWAYS,
    UUID,
    Column,
    Condition,
    Conditions,
    Expression,
    any_of,
    escape_like,
    typed_values,
)

_CONNECT_SECONDS = 10
_LOCK_SECONDS = 5
_MOST_PATTERNS = 200
_BINARY_CHARSET = 63
_INTEGERS = (FIELD_TYPE.TINY, FIELD_TYPE.SHORT, FIELD_TYPE.INT24, FIELD_TYPE.LONG, FIELD_TYPE.LONGLONG)
_STRINGS = range(FIELD_TYPE.ENUM, FIELD_TYPE.STRING + 1)
_PROBLEMS = {
    "table": (1049, 1146),
    "column": (1054,),
    "denied": (1044, 1142, 1143, 1370),
    "write": (1792,),
    "timeout": (1205, 1969, 3024),
    "syntax": (1052, 1060, 1064, 1248, 1305, 1582, 1630),
}
_TLS_OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert", "ssl_verify_identity")
_COLUMNS = """
SELECT c.table_name, t.table_type = 'VIEW', c.column_name, c.data_type
FROM information_schema.columns c JOIN information_schema.tables t ON t.table_name = c.table_name
WHERE c.table_schema = DATABASE() AND t.table_schema = DATABASE() ORDER BY 1, c.ordinal_position
"""


def _time(text: str) -> object:
    """The zero date means that no time was set."""
    return None if text.startswith("0000") else convert_datetime(text)


_DECODERS: dict[Any, Any] = {
    **conversions,
    **dict.fromkeys((FIELD_TYPE.DATETIME, FIELD_TYPE.TIMESTAMP), _time),
    FIELD_TYPE.BIT: int.from_bytes,
}


class MysqlConditions(Conditions):
    """A column's collation usually ignores case, accents and trailing spaces, and its charset may lack a letter."""

    exact_collation = "utf8mb4_nopad_bin"

    def key(self, column: Column) -> Column:
        is_binary = column.type == "binary"
        return Column(sa.type_coerce(column.sql, sa.LargeBinary)) if is_binary else super().key(column)

    def one_of(self, key: Column, values: Sequence[str | int]) -> Condition:
        if isinstance(key.sql.type, sa.LargeBinary):
            packed = [uuid.UUID(text).bytes for text in map(str, values) if UUID.fullmatch(text)]
            return key.sql.in_([*packed, *(str(value).encode() for value in values)])
        # The cast rules out an index, but a letter that the column's charset lacks would be an error without it.
        plain = all(str(value).isascii() for value in values)
        return (key.sql if plain else sa.cast(key.sql, sa.Text)).in_([sa.literal(value) for value in values])

    def text_prefix(self, key: Column, prefix: str) -> Condition:
        if isinstance(key.sql.type, sa.LargeBinary):
            digits = sa.func.hex(key.sql).like(sa.literal(f"{escape_like(prefix.replace('-', '').upper())}%"))
            return digits | sa.func.hex(key.sql).like(sa.literal(f"{prefix.encode().hex().upper()}%"))
        return super().text_prefix(key if prefix.isascii() else Column(key.sql, "other"), prefix)

    def lists(self, column: Column, values: Collection[str]) -> Condition:
        texts = typed_values("text", values)
        if not texts or column.type in ("int8", "binary"):
            return self.equals(column, values)
        # A backslash may start an escape that hides the value.
        patterns = [sa.literal(f"%{escape_like(str(value))}%") for value in (*texts, "\\")]
        return ALWAYS if len(texts) > _MOST_PATTERNS else any_of(map(sa.cast(column.sql, sa.Text).like, patterns))

    def contains(self, text: Expression, pattern: str) -> Condition:
        return super().contains(sa.cast(text, sa.Text), pattern or "^")

    def case_sensitive(self, expression: Expression) -> Expression:
        is_binary = isinstance(expression.type, sa.LargeBinary)
        return expression if is_binary else sa.cast(expression, sa.Text).collate(self.exact_collation)


class MysqlDatabase(Database):
    dialect = "mysql"
    conditions: MysqlConditions

    def __init__(self, url: str) -> None:
        self.label = without_secrets(url)
        self.conditions = MysqlConditions()
        self._settings = _connection_settings(url)
        self._engine = sa.create_engine(
            "mysql+pymysql://",
            creator=self._connect,
            poolclass=sa.QueuePool,
            pool_pre_ping=True,
            isolation_level="AUTOCOMMIT",
        )
        self._lock = threading.RLock()
        self._mariadb = True

    def rows(self, query: Query) -> list[Row]:
        return list(self.stream(query))

    def stream(self, query: Query) -> Iterator[Row]:
        def fetch(connection: sa.Connection) -> Iterator[Row]:
            statement = sa.text(query) if isinstance(query, str) else query
            with connection.execute(statement, execution_options={"stream_results": True}) as result:
                return spooled(list(map(tuple, batch)) for batch in result.partitions(BATCH_ROWS))

        yield from self._run(fetch)

    def describe(self, source: sa.FromClause) -> list[tuple[str, str]]:
        def read(connection: sa.Connection) -> list[tuple[str, str]]:
            with connection.execute(sa.select(sa.text("*")).select_from(source).limit(0)) as result:
                # `description` does not tell text from bytes.
                fields = result.cursor._result.fields
                return [(field.name, _type_name(field.type_code, field.charsetnr)) for field in fields]

        return self._run(read)

    def inspect(self, work: Callable[[sa.Inspector], Result]) -> Result:
        with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
            return self._run(lambda connection: work(sa.inspect(connection)))

    def tables(self) -> dict[str, Table]:
        found: dict[str, Table] = {}
        for name, is_view, column, kind in self.rows(_COLUMNS):
            found.setdefault(name, Table(name, None, {}, view=bool(is_view))).columns[column] = kind
        return found

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> "pymysql.Connection[Any]":
        try:
            connection = pymysql.connect(
                **self._settings,
                charset="utf8mb4",
                conv=_DECODERS,
                program_name="whymem",
                connect_timeout=_CONNECT_SECONDS,
                read_timeout=statement_seconds() + _CONNECT_SECONDS,
            )
        except (pymysql.Error, OSError, RuntimeError, ValueError) as error:
            advice = "check the host, the port and the database's name, and that the server is up"
            if "denied" in str(error):
                advice = "check the user and the database's name, and give the password in the URL or MYSQL_PWD"
            raise StoreError(f"cannot connect to {self.label}: {self._reason(error)}; {advice}") from None
        self._mariadb = "mariadb" in connection.get_server_info().lower()
        self.conditions.exact_collation = "utf8mb4_nopad_bin" if self._mariadb else "utf8mb4_0900_bin"
        with connection.cursor() as cursor:
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
            # So that `AS "scope.user"` and `||` mean what they do in the other dialects.
            cursor.execute("SET SESSION sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT', time_zone = '+00:00'")
        return connection

    def _run(self, work: Callable[[sa.Connection], Result]) -> Result:
        check_deadline()
        seconds = min(statement_seconds(), seconds_left() + 0.01)
        try:
            with self._lock, self._engine.connect() as connection:
                limit = f"max_statement_time = {seconds:.3f}"
                if not self._mariadb:
                    limit = f"max_execution_time = {math.ceil(seconds * 1000)}"
                wait = math.ceil(min(seconds, _LOCK_SECONDS))
                connection.exec_driver_sql(f"SET SESSION {limit}, lock_wait_timeout = {wait}")
                return work(connection)
        except (sa.exc.SQLAlchemyError, pymysql.Error) as wrapped:
            check_deadline()
            error = getattr(wrapped, "orig", None) or wrapped
            if getattr(wrapped, "connection_invalidated", False):
                raise StoreError(
                    f"lost the connection to {self.label} while reading ({self._reason(error)}); "
                    "check that the server is up, and run the command again"
                ) from None
            problem = next((name for name, codes in _PROBLEMS.items() if error.args and error.args[0] in codes), None)
            raise QueryError(self._reason(error), problem=problem or "other") from None

    def _reason(self, error: BaseException) -> str:
        reason = " ".join(str(error.args[-1] if error.args else error).split())
        return without_secrets(reason, self._settings["password"].decode())


def _type_name(code: int, charset: int) -> str:
    if code in _STRINGS:
        return "binary" if charset == _BINARY_CHARSET else "text"
    return "int8" if code in _INTEGERS else "other"


def _connection_settings(url: str) -> dict[str, Any]:
    """A URL as PyMySQL's settings, whatever `+driver` and options of its own the application puts in it."""
    rest, password = url.partition("://")[2], os.environ.get("MYSQL_PWD", "")
    # A password is often pasted as it is, with characters that a URL reserves.
    if found := re.fullmatch(r"([^:/@?]*):(?!\d*/[^@]*\?)(.*)@([^@]*)", rest, re.DOTALL):
        rest, password = f"{found[1]}@{found[3]}", unquote(found[2])
    with contextlib.suppress(ValueError):
        parts = urlsplit(f"//{rest}")
        options = dict(parse_qsl(parts.query))
        # An option that asks for TLS must not be passed over.
        for name in (name for name in options if re.search("(?i)ssl|tls", name) and name not in _TLS_OPTIONS):
            raise StoreError(f"whymem does not know the URL option `{name}`; for TLS use {', '.join(_TLS_OPTIONS)}")
        if name := unquote(parts.path.strip("/")):
            return {
                "host": parts.hostname,
                "port": parts.port or 3306,
                "user": unquote(parts.username or options.get("user", "")) or None,
                "password": options.get("password", password).encode(),
                "database": name,
                "unix_socket": options.get("unix_socket") or options.get("socket"),
                **{name: options[name] for name in _TLS_OPTIONS if options.get(name, "false").lower() != "false"},
            }
    raise StoreError(f"{without_secrets(url)} is not a valid URL; write it like mysql://user@host:3306/database")
