"""PostgreSQL and CockroachDB as a Database."""

import contextlib
import itertools
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import psycopg
import sqlalchemy as sa
from sqlalchemy.exc import SAWarning, SQLAlchemyError

from whymem._files.deadline import check_deadline, seconds_left
from whymem._model.errors import StoreError, WhymemError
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
from whymem.adapter.sql.conditions import Expression
from whymem.adapter.sql.dialects import postgres_catalog as catalog
from whymem.adapter.sql.dialects.postgres_conditions import PostgresConditions
from whymem.adapter.sql.dialects.postgres_engine import connection_settings, make_engine

IDLE_SECONDS = 2.0
"""A transaction that waits this long for its reader, as behind a stalled pipe, fetches the rest and ends."""
_RETRIES = 5
_LOCK_SECONDS = 5.0
_PROBLEMS = {
    "42P01": "table",
    "3F000": "table",
    "42703": "column",
    "42501": "denied",
    "25006": "write",
    "57014": "timeout",
    "55P03": "timeout",
    "42": "syntax",
    "0A": "syntax",
}


class PostgresDatabase(Database):
    dialect = "postgresql"

    def __init__(self, url: str) -> None:
        self.label = without_secrets(url)
        self.conditions = PostgresConditions()
        self._settings = connection_settings(url)
        self._engine = make_engine(self._settings)
        self._connection: sa.Connection | None = None
        self._lock = threading.RLock()
        self._sessions = 0
        self._live = True
        self._begun = False
        self._cursors: set[sa.CursorResult[Any]] = set()
        self._drained: dict[sa.CursorResult[Any], Iterator[Row] | WhymemError] = {}
        self._used_at = 0.0
        self._watching = False

    @contextlib.contextmanager
    def session(self, *, live: bool = True) -> Iterator[None]:
        with self._lock:
            if not self._begun:
                self._live = live or (self._live and self._sessions > 0)
            self._sessions += 1
        try:
            yield
        finally:
            with self._lock:
                self._sessions -= 1
                if not self._sessions:
                    self._end()

    def rows(self, query: Query) -> list[Row]:
        return self._run(lambda: list(self._execute(query)))

    def stream(self, query: Query) -> Iterator[Row]:
        with self.session(live=self._live):
            self._run(lambda: None)
            if self.cockroach:
                # A retry starts the query again, so no row may be yielded until all have come.
                yield from self._run(lambda: _spool(self._execute(query, stream_results=True)))
                return
            with self._lock:
                cursor = self._run(lambda: self._execute(query, stream_results=True))
                self._cursors.add(cursor)
            try:
                self._run(self._move_savepoint)
                yield from self._fetched(cursor)
            finally:
                with self._lock:
                    self._drained.pop(cursor, None)
                    if cursor in self._cursors:
                        self._cursors.remove(cursor)
                        with contextlib.suppress(SQLAlchemyError, psycopg.Error):
                            cursor.close()

    def describe(self, source: sa.FromClause) -> list[tuple[str, str]]:
        def type_oids() -> list[tuple[str, int]]:
            # The limit is a bound parameter, which makes the server refuse more than one statement.
            with self._execute(sa.select(sa.text("*")).select_from(source).limit(0)) as result:
                return [(column[0], column[1]) for column in result.cursor.description]  # type: ignore[misc]

        with self.session(live=self._live):
            return catalog.typed(self, self._run(type_oids))

    def is_indexed(self, source: sa.FromClause, order: Sequence[Expression]) -> bool:
        if self.cockroach:
            return False
        query = sa.select(*order).select_from(source).order_by(*order).limit(1).compile(self._engine)
        plan = self._run(lambda: self._open().exec_driver_sql(f"EXPLAIN {query}", query.params).all())
        return not any(word in line for (line,) in plan for word in ("Sort  ", "Seq Scan", "WindowAgg"))

    def inspect(self, work: Callable[[sa.Inspector], Result]) -> Result:
        with warnings.catch_warnings(action="ignore", category=SAWarning):
            return self._run(lambda: work(sa.inspect(self._open())))

    def tables(self) -> dict[str, Table]:
        return catalog.tables(self)

    def row_security(self, sql: str) -> list[str]:
        return catalog.row_security(self, sql)

    def close(self) -> None:
        with self._lock:
            connection, self._connection, self._begun = self._connection, None, False
            cursors, self._cursors = self._cursors, set()
            for resource in filter(None, (*cursors, connection)):
                with contextlib.suppress(SQLAlchemyError, psycopg.Error):
                    resource.close()

    def __del__(self) -> None:
        if getattr(self, "_connection", None) is not None:
            with contextlib.suppress(Exception):  # The interpreter may be shutting down.
                self.close()

    def _fetched(self, cursor: sa.CursorResult[Any]) -> Iterator[Row]:
        while True:
            with self._lock:
                if (rest := self._drained.pop(cursor, None)) is not None:
                    break
                batch = self._run(lambda: cursor.fetchmany(BATCH_ROWS))
            yield from batch
            if len(batch) < BATCH_ROWS:
                return
        if isinstance(rest, WhymemError):
            raise rest
        yield from rest

    def _end_when_idle(self) -> None:
        """Runs in a thread for as long as a transaction is open. The next query begins another."""
        while True:
            time.sleep(IDLE_SECONDS / 4)
            with self._lock:
                if self._begun and time.monotonic() - self._used_at > IDLE_SECONDS:
                    for cursor in list(self._cursors):
                        self._drain(cursor)
                    self._end()
                if not self._begun:
                    self._watching = False
                    return

    def _drain(self, cursor: sa.CursorResult[Any]) -> None:
        try:
            self._drained[cursor] = self._run(lambda: _spool(cursor))
        except WhymemError as error:
            self._drained[cursor] = error
        except OSError as error:
            self._drained[cursor] = StoreError(f"cannot keep the rows of {self.label} in TMPDIR: {error.strerror}")
        self._cursors.discard(cursor)

    def _run(self, step: Callable[[], Result]) -> Result:
        """Do one step inside the transaction, which survives the step's failure."""
        with self._lock, self.session(live=self._live):
            for attempt in itertools.count():
                check_deadline()
                idle = self._connection is not None and not self._begun
                try:
                    if not self._begun:
                        self._begin()
                    return step()
                except (SQLAlchemyError, psycopg.Error) as wrapped:
                    error = getattr(wrapped, "orig", None) or wrapped
                    state = getattr(error, "sqlstate", None) or ""
                    if state == "40001" and attempt < _RETRIES and not self._cursors:
                        self._end()
                        time.sleep(0.02 * 2**attempt)
                    elif self._begun and self._recovered():
                        check_deadline()
                        problem = _PROBLEMS.get(state) or _PROBLEMS.get(state[:2], "other")
                        raise QueryError(self._reason(error), problem=problem) from None
                    else:
                        # A connection that was dropped between two sessions has lost nothing.
                        dropped_while_idle = idle and not self._begun
                        self.close()
                        if not dropped_while_idle:
                            raise StoreError(
                                f"lost the connection to {self.label} while reading ({self._reason(error)}); "
                                "check that the server is up, and run the command again"
                            ) from None
                finally:
                    self._used_at = time.monotonic()
        raise AssertionError

    def _begin(self) -> None:
        if self._connection is None:
            try:
                self._connection = self._engine.connect()
            except (SQLAlchemyError, psycopg.Error) as error:
                reason = self._reason(getattr(error, "orig", None) or error)
                raise StoreError(f"cannot connect to {self.label}: {reason}; {_advice(reason)}") from None
            self.cockroach = getattr(self._engine.dialect, "cockroach", False)
        seconds = min(statement_seconds(), seconds_left() + 0.01)
        settings = [
            f"statement_timeout = {seconds * 1000:.0f}",
            f"lock_timeout = {min(seconds, _LOCK_SECONDS) * 1000:.0f}",
            "datestyle = 'ISO'",
            "TIME ZONE 'UTC'",
            *(() if self.cockroach else ("cursor_tuple_fraction = 1", "jit = off")),
        ]
        level = "READ COMMITTED" if self._live else "REPEATABLE READ"
        # CockroachDB's default, SERIALIZABLE, waits for writers. A version without a level takes the next stronger.
        commands = [
            f"SET TRANSACTION ISOLATION LEVEL {level}",
            *(f"SET LOCAL {setting}" for setting in settings),
            "SAVEPOINT whymem",
        ]
        self._open().exec_driver_sql("; ".join(commands))
        self._begun = True
        if not self._watching:
            self._watching = True
            threading.Thread(target=self._end_when_idle, name="whymem-idle-transaction", daemon=True).start()

    def _end(self) -> None:
        self._begun = False
        if self._connection is not None:
            try:
                self._connection.rollback()
            except (SQLAlchemyError, psycopg.Error):
                self.close()

    def _recovered(self) -> bool:
        try:
            self._open().exec_driver_sql("ROLLBACK TO SAVEPOINT whymem")
        except (SQLAlchemyError, psycopg.Error):
            return False
        return True

    def _move_savepoint(self) -> None:
        """Rolling back after a failed query closes every cursor that was opened since the savepoint."""
        self._open().exec_driver_sql("RELEASE whymem; SAVEPOINT whymem")

    def _open(self) -> sa.Connection:
        assert self._connection is not None
        return self._connection

    def _execute(self, query: Query, **options: Any) -> sa.CursorResult[Any]:
        return self._open().execute(sa.text(query) if isinstance(query, str) else query, execution_options=options)

    def _reason(self, error: BaseException) -> str:
        primary = error.diag.message_primary if isinstance(error, psycopg.Error) else None
        reason = " ".join((primary or str(error).strip().partition("\n")[0]).split())
        return without_secrets(reason, self._settings.get("password") or "")


def _spool(cursor: sa.CursorResult[Any]) -> Iterator[Row]:
    with cursor:
        return spooled(list(map(tuple, batch)) for batch in cursor.partitions(BATCH_ROWS))


def _advice(reason: str) -> str:
    if "password" in reason or "authentication" in reason or "role" in reason:
        return "check the user, and give the password in the URL, PGPASSWORD or ~/.pgpass"
    if "does not exist" in reason:
        return "check the database's name"
    return "check the host and port, and that the server is up"
