import contextlib
import gzip
import sqlite3
import tracemalloc
from pathlib import Path

import pytest

from support.contract import check_contract
from support.every_kind import RECORDS
from whymem._model.codec import parse_record, record_to_dict
from whymem._model.records import KINDS
from whymem._stores.discover import open_adapters
from whymem._stores.reader import Reader
from whymem.adapter import Coverage, Gap, Memory, SearchProfile, Selection, StoreError
from whymem.adapter._contract import holds_words
from whymem_adapters.snapshot import words, writer
from whymem_adapters.snapshot.writer import write_snapshot

GAP = Gap("row 9 was skipped", of="memory", id="m9")
SEARCH = SearchProfile(metric="dot", top_k=3, caveats=("keywords are blended in",))
FORMAT_1 = Path(__file__).with_name("format-1.whymem.gz")


def write_sample(path):
    write_snapshot(path, [*map(parse_record, RECORDS), GAP, GAP], search=SEARCH, recall_advice="log them")
    return path


@pytest.fixture
def snapshot(tmp_path):
    return write_sample(tmp_path / "copy.whymem")


def change(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


def test_the_contract_holds(tmp_path):
    claims = [Coverage(id=kind, of=kind) for kind in KINDS]
    write_snapshot(tmp_path / "copy", [*map(parse_record, RECORDS), *claims])
    assert len(check_contract(tmp_path / "copy")) == len(RECORDS) - 1


def test_the_contract_holds_across_full_and_short_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "BUFFER_BYTES", 200_000)
    rows = [
        {"kind": "memory", "id": f"m{n}", "scope": f"u{n % 9 // 7}", "text": f"fact n{n}", "embedding": [n, 1]}
        | {"sources": [f"m{n // 2}"], "at": "2026-05-02" if n % 3 else "2026-05-02T00:00:00Z"}
        for n in range(700)
    ]
    write_snapshot(tmp_path / "copy", map(parse_record, [*rows, {"kind": "coverage", "id": "c", "of": "memory"}]))
    assert len(check_contract(tmp_path / "copy")) == 700


@pytest.mark.parametrize("age", ["written now", "kept since format 1"])
def test_everything_comes_back_exactly(snapshot, age):
    if age != "written now":
        snapshot.write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    (adapter,), _ = open_adapters(str(snapshot))
    gap, *records = [*adapter.read(Selection(embeddings=True)), *adapter.coverage()]
    expected = {row["id"]: record_to_dict(parse_record(row)) for row in RECORDS}
    assert {record.id: record_to_dict(record) for record in records} == expected
    assert (gap, adapter.search, adapter.recall_advice) == (GAP, SEARCH, "log them")


@pytest.mark.parametrize(
    "word", ["leed", "école", "i", "byte", "北京", "京", "tower", "near東", "京tow", "दिल्ली", "eeds", "rule"]
)
def test_the_word_index_finds_what_a_scan_finds_and_little_else(snapshot, word):
    (adapter,), _ = open_adapters(str(snapshot))
    found = {item.id for item in adapter.read(Selection(words=(word,), kinds=frozenset({"message"}))) if item != GAP}
    assert found == {row["id"] for row in RECORDS if row["kind"] == "message" and holds_words(row["text"], [word], 1)}


def test_half_an_emoji_is_kept(tmp_path):
    record = Memory(id="a\ud83d", scope={"user": "\ud83d"}, text="cut \ud83d")
    write_snapshot(tmp_path / "copy", [record])
    assert list(Reader.open([tmp_path / "copy"]).read(Selection(ids=frozenset({record.id})))) == [record]


def test_writing_holds_a_bounded_part_of_the_store(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "BUFFER_BYTES", 500_000)
    monkeypatch.setattr(words, "_WAITING_PLACES", 20_000)
    records = (
        Memory(id=str(n), scope={"run": str(n)}, text=f"{n} " + "supercalifragilistic " * 250) for n in range(2000)
    )
    tracemalloc.start()
    try:
        assert write_snapshot(tmp_path / "copy", records).records == 2000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_newer_format_asks_for_an_upgrade(snapshot):
    change(snapshot, "PRAGMA user_version = 3")
    with pytest.raises(StoreError, match=r"format 3.*upgrade whymem"):
        Reader.open([snapshot])


def test_a_cut_file_is_named(snapshot):
    snapshot.write_bytes(snapshot.read_bytes()[:40_000])
    with pytest.raises(StoreError, match=r"copy.whymem.*check that the file is whole"):
        list(Reader.open([snapshot]).read(Selection()))


def test_a_changed_byte_is_a_gap_and_never_a_changed_record(snapshot):
    snapshot.write_bytes(snapshot.read_bytes().replace(b"In York.", b"In Hull."))
    items = list(Reader.open([snapshot]).read(Selection(kinds=frozenset({"answer"}))))
    assert [(type(item), item.of) for item in items] == [(Gap, "memory"), (Gap, "answer")]


def test_a_folder_prefers_its_live_store_to_a_snapshot_of_it(snapshot):
    assert [adapter.paths for adapter in open_adapters(str(snapshot.parent))[0]] == [(snapshot,)]
    live = snapshot.with_name("store.jsonl")
    live.write_text('{"kind": "memory", "id": "m", "text": "t"}')
    adapters, (remark,) = open_adapters(str(snapshot.parent))
    assert ([adapter.paths for adapter in adapters], remark.harmless) == ([(live,)], True)


@pytest.mark.parametrize("least", [1, 2, 3, 4])
def test_the_word_index_counts_common_and_rare_words_across_segments(tmp_path, monkeypatch, least):
    for name, value in (("_SEGMENT", 256), ("_BITMAP_BYTES", 32), ("_MIN_FOR_BITMAP", 8), ("_WAITING_PLACES", 300)):
        monkeypatch.setattr(words, name, value)
    every = {"meeting": 2, "meetings": 7, "room": 3, "x" * 50: 40}
    texts = {str(n): " ".join(word for word, step in every.items() if n % step == 0) for n in range(900)}
    write_snapshot(tmp_path / "copy", [Memory(id=name, text=text) for name, text in texts.items()])
    (adapter,), _ = open_adapters(str(tmp_path / "copy"))
    asked = ("meet", "room", "x" * 45)
    found = {record.id for record in adapter.read(Selection(words=asked, least=least))}
    assert found == {name for name, text in texts.items() if holds_words(text, asked, least)}
