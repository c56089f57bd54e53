import json
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from support.mem0_stores import coverage, gaps, read
from whymem._recorder import Recorder
from whymem.adapter import Hit


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs" / "agent.jsonl"


def lines(log, kind):
    return [record for line in log.read_bytes().splitlines() if (record := json.loads(line))["kind"] == kind]


def test_a_turn_reads_back_as_linked_native_records(log):
    recorder = Recorder(log)
    said = recorder.message("I live in Lisbon", scope="ada", thread=7)
    with recorder.ingestion([said], scope="ada") as ingestion:
        ingestion.settle(["m1"])
    found = recorder.recall(
        "home?", [{"id": "m1", "memory": "Lives in Lisbon", "score": 0.8}], scope={"user_id": "ada"}
    )
    recorder.answer("Berlin", question="home?", recalls=found, scope="ada")
    items = read(log)
    assert not gaps(items)
    message, job, recall, answer = items
    assert (message.id, message.thread, message.role) == (said, "7", "user")
    assert (job.inputs, job.outputs, job.status) == ((said,), ("m1",), "settled")
    assert recall.hits == (Hit(memory="m1", text="Lives in Lisbon", score=0.8),)
    assert answer.recalls == (recall.id,)
    assert all(item.scope == {"user": "ada"} for item in items)


def test_an_ingestion_is_pending_until_it_ends_and_fails_with_its_block(log):
    recorder = Recorder(log)
    recorder.ingestion("a")
    with pytest.raises(ConnectionError), recorder.ingestion("b"):
        raise ConnectionError("postgresql://user:secret@db")
    pickle.loads(pickle.dumps(recorder.ingestion("c"))).settle()
    jobs = {job.inputs[0]: (job.status, job.error, job.outputs) for job in read(log)}
    assert jobs == {
        "a": ("pending", None, None),
        "b": ("failed", "ConnectionError", None),
        "c": ("settled", None, None),
    }


def test_an_empty_recall_differs_from_one_whose_hits_are_unknown(log):
    recorder, unread = Recorder(log), iter(["m1"])
    for hits in ([], {"results": []}, None, unread):
        recorder.recall("home?", hits)
    assert [recall.hits for recall in read(log)] == [(), (), None, None]
    assert list(unread) == ["m1"]


@pytest.mark.parametrize(
    ("given", "hit"),
    [
        ("Lives in Lisbon", Hit(text="Lives in Lisbon")),
        (17, Hit(memory="17")),
        (("m1", 0.5), Hit(memory="m1", text="m1", score=0.5)),
        ({"memory": "m1", "score": float("nan"), "returned": False}, Hit(memory="m1", returned=False)),
        (SimpleNamespace(key="k", score=1), Hit(memory="k", score=1.0)),
        ((SimpleNamespace(id=None, page_content="Tea"), 0.25), Hit(text="Tea", score=0.25)),
    ],
)
def test_hits_are_taken_in_the_shapes_that_stores_return(log, given, hit):
    Recorder(log).recall("home?", [given])
    assert read(log)[0].hits == (hit,)


def test_any_text_stays_on_one_line(log):
    text = 'two\nlines "quoted" \u2028 名前 \x00'
    Recorder(log).message(text)
    Recorder(log).message("half a pair \ud83d")
    assert [record["text"] for record in lines(log, "message")] == [text, "half a pair \ud83d"]


def test_coverage_begins_with_the_recording_and_only_for_kinds_that_were_recorded(log):
    long_ago = datetime.now(UTC) - timedelta(days=9)
    recorder = Recorder(log)
    recorder.message("an old message", at=long_ago)
    recorder.message("a new message")
    claims = coverage(log)
    assert claims.complete("message", at=read(log)[1].at)
    assert not claims.complete("message", at=long_ago)
    assert not claims.complete("message")
    assert not claims.recorded("recall")


def test_coverage_begins_again_after_a_loss(log):
    recorder = Recorder(log)
    recorder.message("before")
    assert recorder.message("lost", at="not a time") is None
    recorder.message("after")
    before, after = read(log)
    assert not coverage(log).complete("message", at=before.at)
    assert coverage(log).complete("message", at=after.at)


def test_a_rotated_file_says_when_it_began(log):
    recorder = Recorder(log)
    recorder.message("before")
    log.rename(log.with_suffix(".1"))
    recorder.message("after")
    assert len(lines(log, "coverage")) == len(lines(log, "message")) == 1


class Unprintable:
    def __str__(self):
        raise RuntimeError


def test_nothing_raises_into_the_application_and_the_first_loss_is_logged(tmp_path, log, caplog):
    folder = Recorder(tmp_path)
    assert folder.message("text") is folder.recall("query", []) is folder.answer("text") is None
    folder.ingestion().settle()
    assert (folder.dropped, len(caplog.records)) == (4, 1)
    assert Recorder(None).message("text") is None
    assert Recorder(log).message(Unprintable()) is None
    assert Recorder(log).answer("text", misspelt=1) is None


def test_a_line_cut_by_a_killed_process_costs_only_itself(log):
    Recorder(log).message("whole")
    Recorder(log).message("cut short")
    os.truncate(log, log.stat().st_size - 9)
    Recorder(log).message("next")
    items = read(log)
    assert len(gaps(items)) == 1
    assert [item.text for item in items if item not in gaps(items)] == ["whole", "next"]


def test_threads_and_processes_share_one_file(log):
    script = (
        "import sys; from whymem._recorder import Recorder; recorder = Recorder(sys.argv[1])\n"
        "for _ in range(200): recorder.message('x' * 9000)"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script, log]) for _ in range(3)]
    recorder = Recorder(log)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(recorder.message, ["y" * 9000] * 600))
    assert [process.wait() for process in processes] == [0, 0, 0]
    items = read(log)
    assert not gaps(items)
    assert len({item.id for item in items}) == 1200


def test_recording_imports_only_the_standard_library(log):
    script = (
        "import sys; before = set(sys.modules); import whymem; whymem.Recorder(sys.argv[1]).message('hello')\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, log], text=True).split() == ["whymem"]
