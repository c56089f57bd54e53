"""Time and memory of reading one user from a big Mem0 store: python benchmarks/mem0_scale.py [MEMORIES]

The stores are the committed fixtures, grown by copying their own rows, with 100 memories for each user.
"""

import base64
import pickle
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "mem0"
START = datetime(2026, 1, 1, 0, 0, 0, 1, tzinfo=UTC)


def payloads(count):
    for number in range(count):
        text, at = f"Keeps spare key {number} under pot {number % 977}", (START + timedelta(seconds=number)).isoformat()
        payload = {"data": text, "text_lemmatized": text, "hash": "0" * 32, "user_id": f"user{number % (count // 100)}"}
        yield str(uuid.uuid4()), payload | {"created_at": at, "updated_at": at}


def grow(folder, count):
    on_qdrant = (folder / "qdrant").exists()
    vectors = sqlite3.connect(
        folder / ("qdrant/collection/mem0/storage.sqlite" if on_qdrant else "chroma/chroma.sqlite3")
    )
    history, vector = sqlite3.connect(folder / "history.db"), [index / 384 for index in range(384)]
    segment = None if on_qdrant else vectors.execute("SELECT segment_id FROM embeddings").fetchone()[0]
    for number, (key, payload) in enumerate(payloads(count)):
        text, at = payload["data"], payload["created_at"]
        if on_qdrant:
            point = pickle.dumps({"__dict__": {"id": key, "vector": {"": vector}, "payload": payload}})
            vectors.execute("INSERT INTO points VALUES (?, ?)", (base64.b64encode(pickle.dumps(key)).decode(), point))
        else:
            sql = "INSERT INTO embeddings (segment_id, embedding_id, seq_id, created_at) VALUES (?, ?, 0, ?)"
            row = vectors.execute(sql, (segment, key, at[:19])).lastrowid
            sql = f"INSERT INTO embedding_metadata (id, key, string_value) VALUES ({row}, ?, ?)"
            vectors.executemany(sql, payload.items())
        sql = "INSERT INTO history (id, memory_id, new_memory, event, created_at) VALUES (?, ?, ?, 'ADD', ?)"
        history.execute(sql, (str(uuid.uuid4()), key, text, at))
        if number >= count * 0.9:
            message = (str(uuid.uuid4()), f"user_id={payload['user_id']}", text, at)
            history.execute("INSERT INTO messages VALUES (?, ?, 'user', ?, NULL, ?)", message)
    vectors.commit()
    history.commit()


def measure(folder):
    import whymem

    start = time.perf_counter()
    with whymem.open(folder) as store:
        trace = store.trace("I don't know where the key is.", expected="Keeps spare key 7 under pot 7", scope="user7")
    seconds, megabytes = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{Path(folder).name}: {seconds:.1f} s, {megabytes:.0f} MB at most, {trace.to_dict()['verdict']['cause']}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        for name in ("2.2.1-qdrant", "2.2.0-chroma"):
            with tempfile.TemporaryDirectory() as scratch:
                copy = shutil.copytree(FIXTURES / name / "store", Path(scratch) / name)
                grow(copy, int(sys.argv[1]) if sys.argv[1:] else 100_000)
                subprocess.run([sys.executable, __file__, "--measure", copy], check=True)
