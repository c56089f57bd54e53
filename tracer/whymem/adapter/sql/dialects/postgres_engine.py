"""From a PostgreSQL or CockroachDB URL to an SQLAlchemy engine."""

import re
from typing import Any
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import TextLoader
from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from whymem._model.errors import StoreError
from whymem._model.passwords import without_secrets

_DEFAULTS = {
    "connect_timeout": "10",
    "application_name": "whymem",
    "client_encoding": "utf8",
    "keepalives_idle": "15",
    "keepalives_interval": "5",
    "keepalives_count": "3",
}
# Prisma and Supabase put these in their URLs, and libpq refuses what it does not know.
_FOREIGN_OPTIONS = ("schema", "pgbouncer", "connection_limit", "pool_timeout", "supa")


class Dialect(PGDialect_psycopg):
    """The stock dialect, but for `initialize`, which cannot parse CockroachDB's version string."""

    supports_statement_cache = True
    cockroach = False

    def initialize(self, connection: Connection) -> None:
        facts = "SELECT version(), CAST(current_setting('server_version_num') AS int), current_schema()"
        name, number, self.default_schema_name = connection.exec_driver_sql(facts).one()
        self.cockroach = "CockroachDB" in name
        self.server_version_info = divmod(number, 10000)


registry.register("postgresql.whymem", __name__, "Dialect")


def connection_settings(url: str) -> dict[str, Any]:
    """A URL as libpq's settings, whatever `+driver` the application puts in it."""
    rest = url.partition("://")[2]
    credentials = {}
    # A password is often pasted as it is, with characters that a URL reserves.
    if found := re.fullmatch(r"([^:/@?]*):(?!\d*/[^@]*\?)(.*)@([^@]*)", rest, re.DOTALL):
        credentials, rest = {"user": unquote(found[1]), "password": unquote(found[2])}, found[3]
    address, _, query = rest.partition("?")
    options = [part for part in query.split("&") if part and part.partition("=")[0] not in _FOREIGN_OPTIONS]
    try:
        settings = conninfo_to_dict(f"postgresql://{address}?{'&'.join(options)}".removesuffix("?"))
    except (psycopg.Error, ValueError) as error:
        # libpq quotes the part that it could not read, which may be the password.
        reason = str(error).partition(":")[0].partition('"')[0].strip()
        raise StoreError(
            f"{without_secrets(url)} is not a valid URL ({reason}); write it like postgresql://user@host:5432/database"
        ) from None
    port = {"port": "26257"} if url.lower().startswith("cockroachdb") else {}
    return {**_DEFAULTS, **port, **settings, **{key: value for key, value in credentials.items() if value}}


def make_engine(settings: dict[str, Any]) -> Engine:
    """An engine whose every transaction is read-only."""

    def connect() -> psycopg.Connection[Any]:
        # No prepared statements, and no settings that outlast a transaction: a connection pooler may be in use.
        connection = psycopg.connect(**settings, prepare_threshold=None)
        connection.read_only = True
        connection.adapters.register_loader("uuid", TextLoader)
        return connection

    return create_engine(
        "postgresql+whymem://", creator=connect, poolclass=NullPool, use_native_hstore=False, pool_reset_on_return=None
    )
