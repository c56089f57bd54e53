"""A trace that a snapshot's index narrows is the trace that reads the scope whole."""

import contextlib
import json
import random
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import whymem
from support.every_kind import write_lines
from whymem._engine.evidence import indexed, indexed_records
from whymem._engine.evidence.evidence import Evidence
from whymem._engine.evidence.source import Limits, Source
from whymem._judge import lookup
from whymem._judge.words import index, ranking
from whymem._stores.reader import Reader
from whymem.adapter import Memory
from whymem_adapters.snapshot.writer import write_snapshot

INCIDENTS = Path(__file__).parents[3] / "fixtures" / "incidents"
NAMES = sorted(path.parent.name for path in INCIDENTS.glob("*/cases.jsonl"))
START = datetime(2026, 1, 1, tzinfo=UTC)
LATER = "2027-01-01T00:00:00Z"


def lines(name, file):
    return [json.loads(line) for line in (INCIDENTS / name / file).read_text().splitlines()]


def snapshot_of(records, folder):
    with whymem.open(write_lines(folder / "store.jsonl", records)) as store:
        store.snapshot(folder / "copy.whymem", force=True)
    return folder / "copy.whymem"


def change(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(sql).rowcount > 0


def traced(path, artifact, max_records=None, **options):
    with whymem.open(path, max_records=max_records) as store:
        return store.trace(artifact, **options).to_dict()


def noise(chance, records, count):
    """Records in an incident's words, times, threads and scopes, with every field that is indexed."""
    worded = [record for record in records if record["kind"] in ("memory", "message", "answer")]
    words = " ".join(record["text"][:200] for record in worded).split()
    made, rows = [], []
    for number in range(count if worded else 0):
        like, kind = chance.choice(worded), chance.choice(("memory", "message"))
        moment = datetime.fromisoformat(like.get("at", "2026-01-01T00:00:00Z"))
        moment += timedelta(seconds=chance.choice((0, 3, 90, 4000, 200_000)) * chance.choice((-1, 1)))
        scope = like.get("scope") or {}
        earlier = chance.choice(made or worded)
        fields = {
            "at": chance.choice((*[moment.isoformat()] * 8, moment.date().isoformat(), None)),
            "scope": chance.choice((*[scope] * 6, scope | {"run": "7"}, None)),
            "native_id": chance.choice((None, str(number))),
            "seq": chance.choice((None, -number)),
        }
        if kind == "message":
            fields |= {"thread": chance.choice((like.get("thread"), "other", None)), "author": chance.choice(words)}
            fields["role"] = chance.choice(("user", "user", "assistant"))
        else:
            fields["sources"] = chance.choice((None, [earlier["id"]], [earlier.get("native_id") or earlier["id"]]))
            ended = ({"live": False}, {"retired_at": moment.isoformat()}, {"superseded_by": earlier["id"]})
            fields |= chance.choice((*[{}] * 9, *ended))
        text = " ".join(chance.choices(words, k=chance.randint(2, 8)))
        made.append({"kind": kind, "id": f"noise-{number}", "text": text} | fields)
    memories = [record for record in made if record["kind"] == "memory"]
    for number, memory in enumerate(chance.choices(memories, k=len(memories))):
        other = chance.choice(made)
        row = {"kind": "audit", "id": f"row-{number}", "at": memory["at"], "action": "add", "after": memory["text"]}
        row["memory"] = chance.choice((*[memory["id"]] * 6, memory["native_id"], f"gone-{number}"))
        row["scope"] = chance.choice((*[memory["scope"]] * 5, None))
        row["sources"] = chance.choice((None, [other["id"]], [other["native_id"] or "absent"]))
        changes = ({"action": "update", "before": other["text"]}, {"action": "supersede", "after": None})
        rows.append(row | chance.choice((*[{}] * 5, *changes, {"action": "delete"}, {"after": other["text"]})))
    return [*rows, *made]


@pytest.mark.parametrize("name", NAMES)
def test_the_whole_trace_is_the_same(name, tmp_path, monkeypatch):
    for module, constant, value in ((index, "READ_ALL", 0), (lookup, "READ_ALL", 0), (ranking, "_FIRST_ROUND", 4)):
        monkeypatch.setattr(module, constant, value)
    chance, records, case = random.Random(name), lines(name, "store.jsonl"), lines(name, "cases.jsonl")[0]
    added = noise(chance, records, chance.choice((0, 30, 90)))
    requests = [{key: case[key] for key in ("artifact", "expected", "question", "scope", "at") if key in case}]
    requests += [{"artifact": record[chance.choice(("id", "text"))], "at": LATER} for record in added[-1:]]
    monkeypatch.setattr(indexed_records, "FEWEST_RECORDS", 0)
    copy, traces = snapshot_of([*records, *added], tmp_path), []
    for version in (indexed.code_version, lambda: b"one that makes the index stale"):
        monkeypatch.setattr(indexed, "code_version", version)
        with whymem.open(copy) as store:
            traces.append([store.trace(**request).to_dict() | {"moment": None} for request in requests])
    assert traces[0] == traces[1]


@pytest.mark.parametrize("name", ["both_live", "over_merge", "relearned", "split_identity", "wiped"])
def test_every_look_up_is_the_same(name, tmp_path, monkeypatch):
    monkeypatch.setattr(indexed_records, "FEWEST_RECORDS", 0)
    monkeypatch.setattr(indexed._OnDemand, "_MOST_LOOKED_UP", 60)
    records = lines(name, "store.jsonl")
    reader = Reader.open([snapshot_of([*records, *noise(random.Random(name), records, 150)], tmp_path)])
    source = Source(reader, Limits())
    identity = source.identity(asker := next(record["scope"] for record in records if "scope" in record), asker)
    scopes = source.scopes_of(identity)
    ours = indexed.IndexedEvidence(source, identity, scopes, reader.index((*scopes, None)))
    whole = Evidence(source, identity, scopes=scopes)
    assert ours.memories.size
    assert ours.memories.others

    def answers(evidence):
        found = [evidence.retired, evidence.superseded_by, evidence.memories_by_entity, len(evidence.cache.by_id)]
        found.append(evidence.stray_deletes)
        for record in (*whole.memories, *whole.messages):
            moment = record.at or START
            found += [
                evidence.cache.all(record.native_id),
                evidence.children.get(record.id),
                evidence.history.rows(record.id),
            ]
            found += [evidence.messages_until(moment, 3), evidence.written_around(moment, timedelta(seconds=90))]
            found.append(evidence.written_with(record) if record.kind == "memory" else evidence.neighbours(record))
        return [
            *found,
            list(evidence.memories),
            list(evidence.messages),
            dict(evidence.cache.audits_of),
            "absent" in evidence.cache.by_id,
        ]

    assert answers(ours) == answers(whole)


def test_records_that_share_an_id_get_no_index(tmp_path):
    records = [Memory(id=f"m{number}", text="x") for number in range(600)]
    for again, has_index in (([], True), ([Memory(id="m5", scope={"user": "bo"}, text="y")], False)):
        path = tmp_path / str(has_index)
        write_snapshot(path, [*records, *again], index=(indexed_records.index_owner, indexed_records.index_tables))
        assert (Reader.open([path]).index([None]) is not None) == has_index


def big_scope(*, corrected=True):
    chance, records = random.Random(1), []
    words = [first + second for first in ("ba", "ko", "mi", "tu", "ve") for second in ("lark", "mint", "drop", "fern")]
    said = [f"I bought a {chance.choice(words)} and a {chance.choice(words)}{number % 97}." for number in range(600)]
    said[5] = "I live in Berlin."
    said[400] = "I live in Lisbon now." if corrected else said[400]
    for number, text in enumerate(said):
        moment = START + timedelta(hours=number)
        common = {"scope": {"user": "ada", "run": str(number // 200)}, "at": moment.isoformat(), "text": text}
        records.append({"kind": "message", "id": f"s{number}", "thread": f"t{number // 10}", "role": "user"} | common)
        records.append({"kind": "memory", "id": f"m{number}", "sources": [f"s{number}"]} | common)
        row = {"kind": "audit", "id": f"h{number}", "memory": f"m{number}", "action": "add", "after": text}
        records.append(row | {"scope": common["scope"], "at": common["at"]})
    return records


@pytest.fixture(scope="module")
def big_bytes(tmp_path_factory):
    return snapshot_of(big_scope(), tmp_path_factory.mktemp("big")).read_bytes()


@pytest.fixture
def big(big_bytes, tmp_path):
    (tmp_path / "copy.whymem").write_bytes(big_bytes)
    return tmp_path / "copy.whymem"


def outcome(trace):
    return trace["verdict"]["cause"], trace["verdict"]["culprit"], trace["blind_spots"]


CONFLICT = ("both_live", "m5", [])


def test_a_trace_reads_a_small_part_of_a_big_scope(big):
    assert outcome(traced(big, "m5", max_records=120)) == CONFLICT


def test_a_limit_that_the_index_leads_past_is_a_blind_spot(big):
    trace = traced(big, "m5", max_records=4)
    assert trace["verdict"]["class"] != "intact"
    assert "limit of 4 records" in " ".join(trace["blind_spots"])


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE owner_table SET data = x'' WHERE name GLOB 'memory [0-9]*'",
        "DELETE FROM owner_table WHERE name GLOB '* [0-9]*'",
        "UPDATE owner_table SET data = '[]' WHERE name GLOB '* terms'",
        "DELETE FROM owner_table WHERE name = ''",
        "DELETE FROM owner",
    ],
)
def test_a_damaged_index_is_passed_over(big, damage):
    change(big, damage)
    assert outcome(traced(big, "m5")) == CONFLICT


def test_a_rival_in_a_damaged_block_is_a_blind_spot(big):
    big.write_bytes(big.read_bytes().replace(b"in Lisbon now", b"in Berlin now"))
    trace = traced(big, "m5")
    assert trace["verdict"]["class"] == "undetermined"
    assert "fail their checksum" in " ".join(trace["blind_spots"])


def test_an_index_that_other_code_wrote_is_passed_over(big, monkeypatch):
    monkeypatch.setattr(indexed, "code_version", lambda: b"a later release")
    assert outcome(traced(big, "m5")) == CONFLICT
    assert "limit of 120 records" in " ".join(traced(big, "m5", max_records=120)["blind_spots"])


def test_a_question_in_another_language_finds_the_same(big, tmp_path):
    asked = {"expected": "Ada wohnt nicht in Berlin, sie ist in Lisbon", "at": LATER}
    store = write_lines(tmp_path / "store.jsonl", big_scope())
    assert traced(big, "m5", **asked)["verdict"] == traced(store, "m5", **asked)["verdict"]


def test_a_second_store_is_read_beside_the_snapshot(tmp_path):
    copy = snapshot_of(big_scope(corrected=False), tmp_path)
    assert traced(copy, "m5")["verdict"]["class"] == "intact"
    later = write_lines(tmp_path / "later.jsonl", [r | {"id": "new"} for r in big_scope() if r["id"] == "m400"])
    with whymem.open(copy, later) as store:
        assert store.trace("m5").verdict.cause == "both_live"


def test_a_snapshot_that_is_replaced_is_read_afresh(tmp_path):
    with whymem.open(snapshot_of(big_scope(corrected=False), tmp_path)) as store:
        assert store.trace("m5").verdict.class_ == "intact"
        snapshot_of(big_scope(), tmp_path)
        assert store.trace("m5").verdict.cause == "both_live"
