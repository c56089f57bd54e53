import os
import sqlite3
import sys
import zipfile

import pytest

from whymem._files.location import Location
from whymem._model.errors import StoreError
from whymem._stores import registry
from whymem._stores.discover import open_adapters
from whymem._stores.unrecognised import why_unrecognised

RECORD = '{"kind": "memory", "id": "m", "text": "t"}\n'


def labels(store):
    return [os.path.basename(adapter.label) for adapter in open_adapters(str(store))[0]]


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    def install(source):
        info = tmp_path / "site" / "extra_adapter-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: extra-adapter\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[whymem.adapters]\nextra = extra_adapter:detect\n\n[other]\na = b:c\n")
        (info.parent / "extra_adapter.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        registry.detectors.cache_clear()

    yield install
    sys.modules.pop("extra_adapter", None)
    registry.detectors.cache_clear()


def test_an_installed_adapter_is_found(plug_in):
    plug_in("detect = lambda location: None")
    assert "extra" in registry.detectors()[0]


@pytest.mark.parametrize("source", ["raise RuntimeError", "detect = lambda location: 1 / 0"])
def test_a_broken_plug_in_is_named_and_stops_no_other(plug_in, tmp_path, source):
    plug_in(source)
    (tmp_path / "a.jsonl").write_text(RECORD)
    (tmp_path / "b.txt").write_text("hello")
    assert labels(tmp_path / "a.jsonl") == ["a.jsonl"]
    with pytest.raises(StoreError, match="the adapter `extra`"):
        labels(tmp_path / "b.txt")


def test_a_folder_gives_its_stores_once_and_nothing_else(tmp_path):
    (tmp_path / "a.jsonl").write_text(RECORD)
    (tmp_path / ".b.jsonl.1f.part").write_text(RECORD)
    (tmp_path / "blank.txt").write_text("\n")
    (tmp_path / "notes.md").write_text(f"# Notes\n\nA record is\nwritten so:\n\n{RECORD}")
    (tmp_path / "pod.json").write_text('{"kind": "Pod", "id": "p"}')
    (tmp_path / "again").symlink_to(tmp_path)
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    os.mkfifo(tmp_path / "pipe")
    adapters, gaps = open_adapters(str(tmp_path))
    assert ([adapter.paths for adapter in adapters], gaps) == ([(tmp_path / "a.jsonl",)], [])


def with_table(columns):
    return lambda path: sqlite3.connect(path).execute(f"CREATE TABLE t ({columns})").connection.close()


@pytest.mark.parametrize(
    ("name", "make", "hides"),
    [
        ("mar.zip", lambda path: zipfile.ZipFile(path, "w").writestr("mar.jsonl", RECORD), True),
        ("checkpoints.db", lambda path: path.write_bytes(bytes(4096) + b"rest"), True),
        ("mar.jsonl.1", lambda path: path.write_bytes(RECORD.encode("utf-16-le")), True),
        ("mar.jsonl", lambda path: path.write_text("{'text': 'as Python prints'}\n"), True),
        ("notes.jsonl", lambda path: path.write_text('{"who": "ada", "text": "I moved."}\n'), True),
        ("chat.csv", lambda path: path.write_text("who,message\nada,I moved.\n"), True),
        ("gone.jsonl", lambda path: path.symlink_to("nowhere"), True),
        ("a/b/c/d/e/deep.jsonl", lambda path: path.write_text(RECORD), True),
        ("app.data", with_table("id, note_text"), True),
        ("cache.db", with_table("key, hits"), False),
        ("prices.csv", lambda path: path.write_text("item,price\ntea,3\n"), False),
        ("cases.jsonl", lambda path: path.write_text('{"artifact": "m"}\n'), False),
        ("search.json", lambda path: path.write_text('[{"id": "m", "memory": "t"}]'), False),
        ("tsconfig.json", lambda path: path.write_text('{"strict": true,}'), False),
        ("logo.png", lambda path: path.write_bytes(bytes(range(256))), False),
    ],
)
def test_a_file_that_is_passed_over_is_a_gap_if_it_may_hold_records(tmp_path, name, make, hides):
    (tmp_path / "jan.jsonl").write_text(RECORD)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    make(tmp_path / name)
    adapters, gaps = open_adapters(str(tmp_path))
    assert len(adapters) == 1
    assert [name in gap.reason for gap in gaps if not gap.harmless] == ([True] if hides else [])


def test_a_database_that_a_mapping_reads_is_not_passed_over(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (folder / "jan.jsonl").write_text(RECORD)
    with_table("id, text")(folder / "app.db")
    (tmp_path / "app.toml").write_text('url = "sqlite:///data/app.db"\n[[memory]]\nsql = "SELECT * FROM t"')
    assert open_adapters(str(folder), str(tmp_path / "app.toml"))[1] == []


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_bytes(bytes(range(256)) * 4), "binary file"),
        (lambda path: path.write_bytes(b"\x1f\x8bnot really"), "damaged gzip"),
        (lambda path: path.write_bytes(b"SQLite format 3\0" + b"x" * 200), "check that the file is whole"),
        (lambda path: path.write_text("{'a': 1}"), "line 1 was skipped: it is not JSON"),
        (lambda path: zipfile.ZipFile(path, "w").writestr("a", "b"), "zip archive"),
        (lambda path: path.write_bytes(RECORD.encode("utf-16-le")), "line 1.*--encoding"),
        (os.mkfifo, "pipe"),
    ],
)
def test_what_is_no_store_is_named_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "thing")
    with pytest.raises(StoreError, match=f"thing.*{cause}"):
        labels(tmp_path / "thing")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("chat.csv", b"speaker,text\nada,hi\n", "columns speaker, text, but a transcript needs `role` [^`]*; rename"),
        ("chat.csv", b"Export of May\nRole;Said\nuser;hi\n", "needs `content`; rename or add that in line 2"),
        ("facts.tsv", b"id\tfact\n1\tAda keeps bees\n", "`role`.* and `content`.*into SQLite.*whymem init"),
        ("facts.jsonl", b'{"who": "ada", "fact": "Ada keeps bees"}\n', "the keys who, fact.*`kind`, `id` and `text`"),
        ("rows", b"PAR1\x15\x00\x15", "a Parquet file; write its rows to SQLite"),
        ("agent.db", b"\x91\x02\xe3\x04\x05\x06\x07\x08DUCK@\x00", "a DuckDB database"),
        ("backup", b"PGDMP\x01\x0f\x00", "pg_restore"),
        ("dump.rdb", b"REDIS0011\xfa\x00", "a Redis dump"),
        ("agent.db-wal", b"\x37\x7f\x06\x82\x00\x2d", "without `-wal`"),
        ("backup.sql", b"-- a dump\nCREATE TABLE facts (id int);\n", "an SQL script or dump; load it"),
        ("store.pckl", b"\x80\x04\x95\x00", "a Python pickle"),
        ("chat_store.json", rb'"{\"store\": {}}"', "encoded twice"),
    ],
)
def test_an_unknown_file_is_told_what_it_seems_to_be_and_the_way_in(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(StoreError, match=words):
        labels(tmp_path / name)


def test_an_unknown_database_or_folder_is_told_the_same(tmp_path):
    with_table("id, text")(tmp_path / "my app.db")
    (tmp_path / "vectors" / "memories.lance").mkdir(parents=True)
    (tmp_path / "milvus.db/collections/mem0").mkdir(parents=True)
    (tmp_path / "milvus.db/collections/mem0/manifest.json").write_text("{}")
    for store, words in [
        (tmp_path / "milvus.db", "seems to be Milvus Lite.*get_all"),
        (tmp_path / "my app.db", r"\(t\) seem to be an application's own.*whymem init '.*my app.db'"),
        (tmp_path / "vectors", "seems to be LanceDB"),
    ]:
        with pytest.raises(StoreError, match=words):
            labels(store)
    assert "mongoexport" in why_unrecognised(Location("mongodb+srv://db/agent"))


@pytest.mark.parametrize(
    "given",
    [
        "postgresql://ada:hunter2@db/agent",
        "postgresql://ada@corp:hunter2@db/agent",
        "postgresql://ada:a@b/hunter2@db/agent",
        "postgresql://db/agent?password=a hunter2",
        "postgres:/ada:hunter2@db/agent",
        "jdbc:postgresql://db/agent?password=hunter2",
        "host=db password='a hunter2' dbname=agent",
    ],
)
def test_a_label_holds_no_password_however_the_url_is_mistyped(given):
    assert "hunter2" not in Location(given).label
    assert "db" in Location(given).label


def test_a_file_url_is_its_file(tmp_path):
    assert Location((tmp_path / "my store").as_uri()).path == tmp_path / "my store"
