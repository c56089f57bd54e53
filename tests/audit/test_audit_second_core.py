"""An audit on two cores gives what it gives on one, and leaves no process behind."""

import json
import os
import random
import sys
import time

import pytest

import whymem
from whymem._audit import examine, run
from whymem._audit.checks import chains
from whymem._audit.second_core import SecondCore

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems use one core")
PLACES = ["Leeds", "Porto", "Graz", "Lyon"]
FACTS = ["The office is in {}.", "The {} team meets on Monday.", "Ada visited {}.", "Ada moved to {}."]


@pytest.fixture
def store(tmp_path):
    chance, rows = random.Random(3), []
    for number in range(45):
        fact, shared = chance.choice(FACTS), {"scope": f"user{number % 3}", "at": f"2026-03-01T10:{number:02}:00Z"}
        said, kept = (fact.format(place) for place in chance.choices(PLACES, [6, 1, 1, 1], k=2))
        # One of user1's memories cites another user's message, which a walk has to fetch.
        pointer = {"sources": ["s0" if number == 22 else f"s{number}"]} if number % 2 == 0 else {}
        rows.append({"kind": "message", "id": f"s{number}", "role": "user", "text": said, **shared})
        rows.append({"kind": "memory", "id": f"m{number}", "text": kept, **shared, **pointer})
    (path := tmp_path / "store.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(examine, "MANY", 1)
    monkeypatch.setattr(examine, "_BATCH", 2)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})

    def switch_on():
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})

    return switch_on


@pytest.fixture
def worker_goes_first(two_cores, monkeypatch):
    """Gives the ids of the memories that the first process had to examine itself."""

    def switch_on():
        take, examined_here = SecondCore.take, []

        def take_when_the_worker_is_done(self, key):
            while not self._pipe.closed:
                take(self, None)
                time.sleep(0.01)
            return take(self, key)

        def noted(context, batch, **options):
            examined_here.extend(memory.id for memory in batch)
            return examine.examine(context, batch, **options)

        two_cores()
        monkeypatch.setattr(SecondCore, "take", take_when_the_worker_is_done)
        monkeypatch.setattr(chains, "examine", noted)
        return examined_here

    return switch_on


def audited(store, unsure=True, **options):
    with whymem.open(store) as opened:
        return opened.audit(unsure=unsure, **options).to_dict() | {"moment": None}


def test_the_workers_results_are_those_of_one_core(store, worker_goes_first):
    expected, examined_here = audited(store), worker_goes_first()
    assert audited(store) == expected
    assert expected["findings"]
    assert "m22" in examined_here
    assert len(examined_here) <= 15


@pytest.mark.parametrize("most_unsure", [0, 1, 4, 12])
def test_the_count_of_unsure_pairs_stops_where_it_does_on_one_core(store, worker_goes_first, monkeypatch, most_unsure):
    monkeypatch.setattr(run, "MOST_UNSURE", most_unsure)
    expected = audited(store, unsure=False)
    worker_goes_first()
    assert audited(store, unsure=False) == expected
    assert any(check["more_unsure"] for check in expected["checks"])


@pytest.mark.parametrize("fault", [lambda *_: time.sleep(600), lambda *_: 1 / 0], ids=["stuck", "dead"])
def test_a_failing_worker_changes_nothing(store, two_cores, monkeypatch, capfd, fault):
    expected = audited(store)
    two_cores()
    monkeypatch.setattr(examine, "examine", lambda *_, **__: fault())
    assert audited(store) == expected
    assert capfd.readouterr() == ("", "")


def test_an_interrupted_audit_ends_its_worker(store, two_cores, monkeypatch):
    fork, workers = os.fork, []

    def interrupt(stage, *_):
        if stage == "examining":
            raise KeyboardInterrupt

    two_cores()
    monkeypatch.setattr(os, "fork", lambda: workers.append(fork()) or workers[-1])
    monkeypatch.setattr(examine, "examine", lambda *_, **__: time.sleep(600))
    with pytest.raises(KeyboardInterrupt):
        audited(store, progress=interrupt)
    with pytest.raises(ChildProcessError):
        os.waitpid(workers[0], os.WNOHANG)
