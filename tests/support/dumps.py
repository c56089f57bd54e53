"""PostgreSQL databases as scripts that `PostgresDatabase.execute` can run."""

import gzip
import re
import subprocess
from pathlib import Path

_SESSION_LINES = re.compile(r"^(?:--.*|\\(?:un)?restrict .*|SET \w+ = .*;|SELECT pg_catalog\.set_config.*)\n+", re.M)


def dump_sql(server, database, *tables: str) -> str:
    """Some tables of a database, or all, without their indexes and foreign keys."""
    options = ["--inserts", "--no-owner", "--no-privileges", "--no-comments", "--section=pre-data", "--section=data"]
    command = [server.programs / "pg_dump", *options, *(f"--table={table}" for table in tables), database.owner_url]
    return _SESSION_LINES.sub("", subprocess.run(command, capture_output=True, text=True, check=True).stdout)


def load_dump(database, path: Path) -> None:
    database.execute(gzip.decompress(path.read_bytes()).decode())
