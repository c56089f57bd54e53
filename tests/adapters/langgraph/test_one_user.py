"""A trace with a scope decodes that user's threads alone, and finds what it would find in them all."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

import whymem
from support.dumps import load_dump
from support.server_stores import Contents
from whymem_adapters.langgraph import adapter, checkpoints
from whymem_adapters.langgraph.one_user import OneUser

FIXTURES = Path(__file__).parents[3] / "fixtures" / "langgraph"
ASKED = {"artifact": "You live in Berlin.", "expected": "Lisbon", "scope": "alice"}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIXTURES / "sqlite", tmp_path / "sqlite")


@pytest.fixture
def decoded(monkeypatch):
    """The owners of the threads that were decoded, by the start of the threads' names."""
    owners, read = set(), checkpoints.Checkpoints.read

    def counted(self, names=None):
        threads, gaps = read(self, names)
        owners.update(thread.id.partition("-")[0] for thread in threads)
        return threads, gaps

    monkeypatch.setattr(checkpoints.Checkpoints, "read", counted)
    return owners


def change(path, sql, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        assert connection.execute(sql, parameters).rowcount


def traced(store, artifact, **options):
    with whymem.open(store) as opened:
        return opened.trace(artifact, **options).to_dict() | {"moment": None}


def check_every_answer(store, monkeypatch):
    answers = {answer.scope["user"]: answer for answer in Contents(store).of("answer") if answer.scope}
    requests = [(answer.id, user) for user, answer in answers.items()]
    requests.append((requests[0][0], requests[-1][1]))
    narrowed = [traced(store, key, scope=user) for key, user in requests]
    monkeypatch.setattr(OneUser, "read", lambda *_: None)
    assert narrowed == [traced(store, key, scope=user) for key, user in requests]


@pytest.mark.parametrize("name", ["sqlite", "layouts", "levels.db"])
def test_the_whole_trace_is_the_same_on_sqlite(name, monkeypatch):
    check_every_answer(FIXTURES / name, monkeypatch)


@pytest.mark.parametrize("name", ["postgres", "postgres-shallow"])
def test_the_whole_trace_is_the_same_on_postgres(name, postgres, monkeypatch):
    load_dump(postgres, FIXTURES / f"{name}.sql.gz")
    check_every_answer(postgres.url, monkeypatch)


def test_only_the_users_threads_are_decoded_on_postgres(postgres, decoded):
    load_dump(postgres, FIXTURES / "postgres.sql.gz")
    assert traced(postgres.url, **ASKED)["verdict"]["cause"] == "both_live"
    assert decoded == {"alice"}


def test_two_files_are_joined_on_a_sample_of_threads(copy, decoded, monkeypatch):
    monkeypatch.setattr(adapter, "_SAMPLED_THREADS", 1)
    assert traced(copy, **ASKED)["verdict"]["cause"] == "both_live"
    assert decoded == {"Frank", "alice"}


def test_a_batch_over_two_users_gives_each_the_verdict_of_a_single_trace(copy):
    requests = [ASKED, {"artifact": "You live in Bergen.", "scope": "bob"}, ASKED]
    with whymem.open(copy) as store:
        causes = [store.trace(**request).verdict.cause for request in requests]
    assert causes == ["both_live", "verified", "both_live"]


def test_a_shared_namespace_needs_every_thread(copy, decoded, monkeypatch):
    monkeypatch.setattr(adapter, "_SAMPLED_THREADS", 1)
    change(copy / "store.db", "INSERT INTO store (prefix, key, value) VALUES ('docs', 'hours', '\"Open at nine\"')")
    traced(copy, **ASKED)
    assert "bob" in decoded


def test_a_call_to_an_unknown_tool_that_got_no_reply_needs_every_thread(copy, decoded, monkeypatch):
    monkeypatch.setattr(adapter, "_SAMPLED_THREADS", 1)
    call = {"type": "ai", "id": "late", "content": "", "tool_calls": [{"id": "c", "name": "remember", "args": {}}]}
    change(
        copy / "checkpoints.db",
        "INSERT INTO writes SELECT thread_id, '', max(checkpoint_id), 'task', '', 0, 'messages', 'msgpack', ? "
        "FROM checkpoints WHERE thread_id = 'alice-1'",
        msgspec.msgpack.encode([call]),
    )
    traced(copy, **ASKED)
    assert "bob" in decoded
