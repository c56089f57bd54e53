"""A private PostgreSQL server with pgvector, for tests, benchmarks and the scripts that write fixtures."""

import contextlib
import hashlib
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psycopg
from psycopg import sql

SERVERS = Path(__file__).resolve().parents[2] / ".cache" / "servers"
READER_PASSWORD = "reader-s3cret"

_SETTINGS = ("listen_addresses=", "fsync=off", "synchronous_commit=off", "full_page_writes=off", "timezone=GMT")
_OTHER_SCHEMAS = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'"


def find_program(name: str) -> Path | None:
    """A server that `scripts/install-servers` installed, or one on PATH."""
    found = shutil.which(name, path=os.pathsep.join([str(SERVERS / "bin"), os.environ.get("PATH", "")]))
    return Path(found) if found else None


def find_postgres() -> Path | None:
    """The `bin` folder of a PostgreSQL that has pgvector."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_config"), reverse=True)
    for config in (SERVERS / "bin" / "pg_config", *debian, shutil.which("pg_config")):
        if config and os.access(config, os.X_OK):
            folders = subprocess.run([config, "--bindir", "--sharedir"], capture_output=True, text=True, check=True)
            programs, share = map(Path, folders.stdout.splitlines())
            if (programs / "postgres").exists() and (share / "extension" / "vector.control").exists():
                return programs.resolve()
    return None


@dataclass(frozen=True)
class PostgresDatabase:
    """One database. Fill it as its owner; give whymem `url`."""

    socket: Path
    name: str

    @property
    def url(self) -> str:
        """For a role that has only SELECT, on whatever the owner creates, and needs a password."""
        return f"postgresql://reader:{READER_PASSWORD}@/{self.name}?host={quote(str(self.socket))}"

    @property
    def owner_url(self) -> str:
        return f"postgresql://owner@/{self.name}?host={quote(str(self.socket))}"

    def connect(self) -> psycopg.Connection:
        """The owner's connection, in autocommit."""
        return psycopg.connect(self.owner_url, autocommit=True)

    def execute(self, statements: str, parameters=None) -> list[tuple]:
        """Run SQL as the owner. Without parameters it may be a whole script."""
        with self.connect() as connection:
            cursor = connection.execute(statements, parameters)
            return cursor.fetchall() if cursor.description else []

    def fingerprint(self) -> str:
        """Changes when any table is created or dropped, or any row is written."""
        digest = hashlib.sha256()
        listing = f"SELECT schemaname, tablename FROM pg_tables WHERE schemaname IN ({_OTHER_SCHEMAS}) ORDER BY 1, 2"
        with self.connect() as connection:
            for table in connection.execute(listing).fetchall():
                rows = sql.SQL("SELECT t.xmin::text || t::text FROM {} t ORDER BY 1").format(sql.Identifier(*table))
                digest.update(repr((table, connection.execute(rows).fetchall())).encode())
        return digest.hexdigest()


class PostgresServer:
    def __init__(self, socket: Path, programs: Path) -> None:
        self.socket = socket
        self.programs = programs
        """Holds psql and pg_dump."""
        self._numbers = itertools.count(1)
        self._admin = PostgresDatabase(socket, "postgres")

    def create_database(self) -> PostgresDatabase:
        """A new, empty database with pgvector installed."""
        name = f"test_{next(self._numbers)}"
        self._admin.execute(f"CREATE DATABASE {name} STRATEGY file_copy")
        return PostgresDatabase(self.socket, name)

    def drop_database(self, database: PostgresDatabase) -> None:
        self._admin.execute(f"DROP DATABASE {database.name} WITH (FORCE)")


@contextlib.contextmanager
def running_postgres(programs: Path | None = None) -> Iterator[PostgresServer]:
    """Start a server that listens only on a socket in its own folder, and remove both afterwards."""
    programs = programs or find_postgres()
    if programs is None:
        raise RuntimeError("no PostgreSQL with pgvector was found; run scripts/install-servers")
    # Not pytest's folder: a socket's path is limited to about 100 bytes, and the server's user must reach it.
    with tempfile.TemporaryDirectory(prefix="whymem-pg-") as name, open(Path(name) / "log", "w+") as log:
        folder, data = Path(name), Path(name) / "data"
        run = {"cwd": folder, "stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **_unprivileged(folder)}
        run["env"] = {key: value for key, value in os.environ.items() if not key.startswith("PG")} | {"TZ": "GMT"}
        options = ["-U", "owner", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        if subprocess.run([programs / "initdb", "-D", data, *options], **run).returncode:
            raise RuntimeError(f"initdb failed:\n{(folder / 'log').read_text()}")
        (data / "pg_hba.conf").write_text("local all owner trust\nlocal all all scram-sha-256\n")
        settings = [f"--{setting}" for setting in _SETTINGS]
        process = subprocess.Popen([programs / "postgres", "-D", data, "-k", folder, *settings], **run)
        try:
            _prepare(PostgresDatabase(folder, "template1"), process)
            yield PostgresServer(folder, programs)
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()


def _unprivileged(folder: Path) -> dict:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _prepare(template: PostgresDatabase, process: subprocess.Popen) -> None:
    deadline = time.monotonic() + 60
    while True:
        try:
            template.execute("SELECT 1")
            break
        except psycopg.OperationalError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{(template.socket / 'log').read_text()}") from None
            time.sleep(0.05)
    template.execute(
        f"""CREATE EXTENSION vector;
        CREATE ROLE reader LOGIN PASSWORD '{READER_PASSWORD}';
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader;
        ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO reader"""
    )
