"""The generated rows in each kind of store. Whatever takes long to make is kept for the next run."""

import base64
import contextlib
import hashlib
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
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import msgspec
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


def generated(data, name, records):
    return _kept(data / f"{name}.jsonl", lambda path: write_lines(path, records))


def snapshot(store, whymem):
    """The store's snapshot as this `whymem` takes it. It is taken again when that one's code has changed."""
    listing = "import whymem, whymem_adapters; print(*whymem.__path__, *whymem_adapters.__path__, sep='\\n')"
    folders = subprocess.check_output([whymem.with_name("python"), "-c", listing], text=True).splitlines()
    code = b"".join(file.read_bytes() for folder in folders for file in sorted(Path(folder).rglob("*.py")))
    which, version = (hashlib.sha256(data).hexdigest()[:8] for data in (bytes(whymem), code))
    target = store.with_suffix(f".{which}.{version}.whymem")
    for outdated in set(store.parent.glob(f"{store.stem}.{which}.*.whymem")) - {target}:
        outdated.unlink()
    command = [whymem, "snapshot", "--store", store, "-o"]
    return _kept(target, lambda path: subprocess.run([*command, path], check=True, capture_output=True))


def langgraph(data, threads):
    """Threads and memories as LangGraph's SqliteSaver and SqliteStore keep them: a stand-in with the same tables."""

    def make(path):
        with contextlib.closing(sqlite3.connect(path)) as connection, connection:
            connection.executescript((HERE / "langgraph.sql").read_text())
            held = []
            for number, (user, pairs) in enumerate(rows.agent_threads(threads)):
                start, turns = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(hours=number), []
                for said, kept in pairs or ():
                    key = point_id(f"{number}-{len(turns)}")
                    at = str(start + timedelta(seconds=len(turns) + 2))
                    row = (f"memories.{user}", key, json.dumps({"content": kept}), at, at)
                    connection.execute("INSERT INTO store VALUES (?, ?, ?, ?, ?)", row)
                    turns += _exchange(said, "manage_memory", {"content": kept}, f"created memory {key}", "Noted.")
                    if kept in (rows.WRONG, rows.RIGHT):
                        held.append({"namespace": ["memories", user], "key": key, "value": {"content": kept}})
                turns = turns or _exchange(
                    rows.QUESTION, "search_memory", {"query": "room"}, json.dumps(held), rows.WRONG
                )
                _save_thread(connection, f"thread-{number}", user, start, turns)

    return _kept(data / f"langgraph-{threads}.db", make)


def _exchange(said, tool, arguments, result, reply):
    return [
        {"type": "human", "content": said},
        {"type": "ai", "content": "", "tool_calls": [{"id": "call", "name": tool, "args": arguments}]},
        {"type": "tool", "content": result, "tool_call_id": "call"},
        {"type": "ai", "content": reply},
    ]


def _save_thread(connection, thread, user, start, turns):
    """A checkpoint for each step, with all the messages so far, and a write for each message."""
    turns = [turn | {"id": point_id(f"{thread}-{step}")} for step, turn in enumerate(turns)]
    parent, pack = None, msgspec.msgpack.encode
    for step in range(len(turns) + 1):
        at = start + timedelta(seconds=step - 1)
        ticks = (at - datetime(1582, 10, 15, tzinfo=UTC)) // timedelta(microseconds=1) * 10
        name = str(uuid.UUID(int=ticks >> 12 << 80 | (0x6000 | ticks & 0xFFF) << 64 | 1 << 63))
        state = pack({"id": name, "ts": at.isoformat(), "channel_values": {"messages": turns[:step]}})
        row = (thread, name, parent, state, json.dumps({"step": step, "user_id": user}))
        connection.execute("INSERT INTO checkpoints VALUES (?, '', ?, ?, 'msgpack', ?, ?)", row)
        if written := turns[step : step + 1]:
            sql = "INSERT INTO writes VALUES (?, '', ?, 'task', 0, 'messages', 'msgpack', ?)"
            connection.execute(sql, (thread, name, pack(written)))
        parent = name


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
