"""The generated rows in each kind of store. Whatever takes long to make is kept for the next run."""

import base64
import contextlib
import json
import os
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import types
import uuid
from pathlib import Path
from unittest import mock

import rows

HERE = Path(__file__).parent
DIMENSIONS = 384

_COLUMNS = {
    "message": ("messages", ("thread", "role", "text")),
    "memory": ("memories", ("text", "sources")),
    "recall": ("recalls", ("query", "top_k", "hits")),
    "answer": ("answers", ("question", "text", "recalls")),
}


def write_lines(path, records):
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def native(data, size):
    return _kept(data / f"{size}.jsonl", lambda path: write_lines(path, rows.store(size)))


def ferryte_state(data, size, environment):
    def make(path):
        # ferryte commits each row, which on a disk would take hours.
        with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as folder:
            state = Path(folder) / "state"
            command = [environment / "bin" / "python", HERE / "load_ferryte.py", native(data, size), state]
            subprocess.run(command, check=True, cwd=folder)
            shutil.move(state, path)

    return _kept(data / f"{size}.ferryte", make)


def postgres_mapping(data, size, database):
    """Load the rows, build the indexes, and return the mapping file."""
    with database.connect() as connection:
        connection.execute((HERE / "tables.sql").read_text())
        for kind, (table, columns) in _COLUMNS.items():
            with native(data, size).open() as lines, connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                for row in (json.loads(line) for line in lines if line.startswith(f'{{"kind": "{kind}"')):
                    values = [json.dumps(row[name]) if name == "hits" else row[name] for name in columns]
                    copy.write_row([row["id"], row["scope"]["user"], row["at"], *values])
        connection.execute((HERE / "indexes.sql").read_text())
        connection.execute("VACUUM ANALYZE")
    mapping = data / f"{size}.toml"
    mapping.write_text(f"url = {json.dumps(database.url)}\n\n{(HERE / 'mapping.toml').read_text()}")
    return mapping


def qdrant(data, size):
    """The memories as Mem0 keeps them in Qdrant's local mode: a stand-in with the same table and pickles."""

    def make(path):
        folder = path / "collection" / "mem0"
        folder.mkdir(parents=True)
        vectors = {"size": DIMENSIONS, "distance": "Cosine"}
        (path / "meta.json").write_text(json.dumps({"collections": {"mem0": {"vectors": vectors}}, "aliases": {}}))
        with contextlib.closing(sqlite3.connect(folder / "storage.sqlite")) as connection, connection:
            connection.execute("CREATE TABLE points (id TEXT PRIMARY KEY, point BLOB)")
            connection.executemany("INSERT INTO points VALUES (?, ?)", _points(size))

    return _kept(data / f"{size}.qdrant", make)


def point_id(memory):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, memory))


def _points(size):
    module = types.ModuleType("qdrant_client.http.models.models")
    module.PointStruct = type("PointStruct", (), {"__module__": module.__name__})
    module.PointStruct.__getstate__ = lambda self: {"__dict__": self.__dict__}
    chance = random.Random(size)
    pool = [chance.gauss(0, DIMENSIONS**-0.5) for _ in range(100_000)]
    with mock.patch.dict(sys.modules, {module.__name__: module, "qdrant_client": module}):
        for row in (row for row in rows.store(size) if row["kind"] == "memory"):
            point, start = module.PointStruct(), chance.randrange(len(pool) - DIMENSIONS)
            point.id, point.vector = point_id(row["id"]), pool[start : start + DIMENSIONS]
            point.payload = {"user_id": row["scope"]["user"], "data": row["text"], "created_at": row["at"]}
            point.payload["hash"] = uuid.uuid3(uuid.NAMESPACE_OID, row["text"]).hex
            yield base64.b64encode(pickle.dumps(point.id, 4)).decode(), pickle.dumps(point, 4)


def _kept(path, make):
    if not path.exists():
        print(f"making {path.name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            make(Path(folder) / path.name)
            (Path(folder) / path.name).rename(path)
    return path
