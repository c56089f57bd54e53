"""Mem0 for TypeScript, and Python Mem0 on further vector stores, as the real libraries wrote them."""

import json
import pickle
import shutil
from contextlib import closing
from datetime import UTC, datetime

import pytest

import whymem
from support.contract import check_contract
from support.reading import Reading
from support.redis_server import running_redis
from support.server_stores import FIXTURES
from whymem._stores.reader import Reader
from whymem.adapter import RequestError, Selection, StoreError
from whymem.adapter.searches import parse_search

NAMES = ["ts-3.3.1-sqlite", "ts-3.3.1-pgvector", "2.2.1-faiss", "2.2.1-supabase"]
WITHOUT_SEARCHES = ["2.2.1-mysql", "2.2.1-redis", "2.2.1-valkey"]


@pytest.fixture
def redis(redis_program):
    with running_redis(redis_program) as server:
        yield server


def stores_of(request, name):
    folder = FIXTURES / "mem0" / name
    if (folder / "keys.json").exists():
        redis = request.getfixturevalue("redis")
        for key, fields in json.loads((folder / "keys.json").read_text()).items():
            redis.client.hset(key, mapping={name: value.encode("latin-1") for name, value in fields.items()})
        return [redis.url, folder / "store"]
    if (folder / "mariadb.sql").exists():
        database = request.getfixturevalue("mariadb_server").create_database()
        database.execute((folder / "mariadb.sql").read_text())
        return [database.url, folder / "store"]
    if not (folder / "dump.sql").exists():
        return [folder / "store"]
    postgres = request.getfixturevalue("postgres")
    postgres.execute((folder / "dump.sql").read_text())
    return [postgres.url, folder / "store"]


@pytest.fixture
def faiss(tmp_path):
    return shutil.copytree(FIXTURES / "mem0/2.2.1-faiss/store/faiss", tmp_path / "faiss")


@pytest.mark.parametrize("name", NAMES + WITHOUT_SEARCHES)
def test_every_backend_gives_the_same_records(request, name):
    stores = stores_of(request, name)
    with closing(Reader.open(stores)) as reader:
        (adapter,) = reader.adapters
        assert (adapter.search.top_k, adapter.search.cutoff) == (20, 0.1)
        check_contract(adapter)
    reading = Reading(*stores)
    berlin, car = (reading.one("memory", text=text) for text in ("Alice lives in Berlin.", "Bob drives a Saab."))
    assert (len(reading.of("memory")), reading.gaps, berlin.scope) == (4, [], {"user": "alice"})
    assert [reading.records[key].text for key in berlin.likely_sources] == ["I live in Berlin."]
    # Redis keeps whole seconds.
    assert berlin.at <= car.at <= (car.updated_at or car.at) and berlin.valid_at is None
    assert car.updated_at or name in ("2.2.1-redis", "2.2.1-valkey")
    (said,) = reading.one("memory", text="Alice lives in Lisbon.").likely_sources
    assert reading.records[said].text == "I live in Lisbon now."
    assert (len(berlin.embedding), sum(berlin.embedding)) == (16, 4)
    assert reading.one("memory", expires_at=datetime(2026, 1, 2, tzinfo=UTC)).text == "Alice's locker is number 418."
    assert reading.changes(car.id)[-1] == ("update", "Bob drives a Volvo.", "Bob drives a Saab.")
    assert reading.one("audit", action="delete").before == "Bob plays the oboe."
    assert reading.coverage.complete("memory") and reading.coverage.complete("audit")
    with whymem.open(*stores) as store:
        assert (
            store.trace("You live in Berlin.", expected="Alice lives in Lisbon", scope="alice").verdict.cause
            == "both_live"
        )
        assert {found.finding.cause for found in store.audit().findings} <= {"both_live", "stale"}


@pytest.mark.parametrize("name", NAMES)
def test_of_the_librarys_outputs_only_a_search_is_a_recall(name):
    calls = json.loads((FIXTURES / "mem0" / name / "calls.json").read_text())
    assert "Alice lives in Lisbon." in [hit.text for hit in parse_search(calls["search"]).hits]
    for call in ("add", "get_all"):
        with pytest.raises(RequestError, match=call):
            parse_search(calls[call])


def test_typescripts_entities_are_linked(request):
    reading = Reading(*stores_of(request, "ts-3.3.1-sqlite"))
    linked = reading.one("memory", text="Alice lives in Lisbon.").entities
    assert "Lisbon" in [reading.records[key].name for key in linked]


def test_owners_in_the_spelling_before_typescript_3_are_found(request, postgres):
    url, _ = stores_of(request, "ts-3.3.1-pgvector")
    postgres.execute(
        "UPDATE memories SET payload = payload - 'user_id' || jsonb_build_object('userId', payload -> 'user_id')"
    )
    reading = Reading(url, selection=Selection(scopes=({"user": "alice"},)))
    assert (len(reading.of("memory")), {"user": "bob"} in reading.scopes) == (3, True)


def test_a_damaged_hash_is_a_blind_spot_and_an_entity_is_no_memory(request, redis):
    stores = stores_of(request, "2.2.1-valkey")
    berlin = Reading(*stores).one("memory", text="Alice lives in Berlin.").id
    links = json.dumps({"entity_type": "PROPER", "linked_memory_ids": [berlin]})
    entity = {"memory": "Berlin", "hash": "hash_e1", "created_at": 0, "user_id": "alice", "metadata": links}
    redis.client.hset("mem0:mem0_entities:e1", mapping=entity)
    redis.client.hset("mem0:mem0:torn", mapping={"memory": "Alice swims.", "metadata": "{"})
    redis.client.set("mem0:mem0:cache", "no hash")
    before = redis.fingerprint()
    reading = Reading(*stores)
    assert (len(reading.of("memory")), reading.records[berlin].entities) == (4, ("e1",))
    assert {gap.id for gap in reading.gaps} == {"torn"}
    assert redis.fingerprint() == before


def test_the_history_names_a_way_in_for_any_other_vector_store_and_it_works(tmp_path):
    folder = FIXTURES / "mem0/2.2.1-faiss"
    assert "`memory.get_all(...)`" in Reading(folder / "store/history.db").coverage.reasons("memory")[0]
    (tmp_path / "all.json").write_text(json.dumps(json.loads((folder / "calls.json").read_text())["get_all"]))
    with whymem.open(folder / "store/history.db", tmp_path / "all.json") as store:
        trace = store.trace("You live in Berlin.", expected="Alice lives in Lisbon", scope="alice")
        assert trace.verdict.cause == "both_live"
        # The listing leaves out Bob's memories and Alice's expired one.
        assert "phantom_write" not in {found.finding.cause for found in store.audit().findings}


def test_faiss_payloads_that_an_older_release_pickled_read_the_same(faiss):
    expected, saved = Reading(faiss).records, json.loads((faiss / "mem0.json").read_text())
    positions = {int(position): key for position, key in saved["index_to_id"].items()}
    (faiss / "mem0.pkl").write_bytes(pickle.dumps((saved["docstore"], positions)))
    (faiss / "mem0.json").unlink()
    assert Reading(faiss).records == expected


def test_cut_faiss_files_are_named(faiss):
    (faiss / "mem0.faiss").write_bytes((faiss / "mem0.faiss").read_bytes()[:100])
    assert "4 vectors of mem0 could not be read" in Reading(faiss).gaps[0].reason
    (faiss / "mem0.json").write_bytes((faiss / "mem0.json").read_bytes()[:300])
    with pytest.raises(StoreError, match=r"mem0\.json"):
        Reading(faiss / "mem0.faiss")
