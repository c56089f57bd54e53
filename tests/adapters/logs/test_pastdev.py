import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from support.logs import FIXTURES, Read, write_lines

DAY = 86400


def moment(second):
    return datetime(2026, 3, 2, tzinfo=UTC) + timedelta(seconds=second)


def call(second, path, request, response):
    return {"at": moment(second).isoformat(), "path": f"/api/v1/{path}", "request": request, "response": response}


def ingest(second, text="I live in York.", job="i1", **request):
    request = {"id": "s1", "content": text, "identity": "ada", **request}
    return call(second, "ingest", request, {"ingestionId": job, "sourceId": request["id"], "status": "queued"})


def poll(second, settled=True, job="i1", **response):
    return call(second, f"ingest/{job}?projectId=p", None, {"settled": settled, **response})


def result(text="Ada lives in York.", excerpt="I live in York.", **artifact):
    return {
        "id": "d1",
        "rank": 1,
        "content": text,
        "artifact": artifact,
        "sources": [{"sourceId": "s1", "excerpts": [excerpt]}],
    }


def recall(second, *results, request=None, **response):
    return call(
        second, "recall", {"query": "q", "identity": "ada", **(request or {})}, {"results": results, **response}
    )


@pytest.fixture
def read(tmp_path):
    return lambda *calls: Read(write_lines(tmp_path / "calls.jsonl", *calls))


def test_event_time_ingestion_time_and_settlement_are_kept_apart():
    log = Read(FIXTURES / "pastdev/calls.jsonl")
    message, job, memory = (log.by_id[name] for name in ("oz-1", "ing-oz-1", "m-oz-rate"))
    assert message.at == memory.valid_at == datetime(2021, 5, 10, 8, tzinfo=UTC)
    assert job.at.year == 2026 and memory.at == job.settled_at == job.at + timedelta(seconds=20)
    assert job.inputs == memory.sources == ("oz-1",)


@pytest.mark.parametrize(
    ("later", "status", "settled"),
    [
        ([recall(5), poll(30)], "settled", 30),
        ([recall(3600), poll(DAY)], "settled", None),
        ([poll(1, False), recall(5)], "pending", None),
        ([poll(1, False), recall(DAY)], None, None),
        ([poll(1, False), recall(5), recall(DAY, request={"identity": "bo"})], "pending", None),
        ([recall(DAY, pending={"items": [{"ingestionId": "i1"}]})], "pending", None),
        ([poll(1, False, blocked=True), recall(DAY)], "pending", None),
        ([poll(1, False, status="completed"), recall(5)], "settled", 1),
        ([poll(1, False, status="completed", blocked=True), recall(5)], "settled", 1),
        ([poll(1, False, status="processing", blocked=True), recall(DAY)], None, None),
        ([poll(1, True, status="failed"), recall(DAY)], "failed", None),
        ([poll(1, False, status="Completed"), recall(5)], "settled", 1),
        ([poll(1, False, status="Failed"), recall(5)], "failed", None),
        ([call(1, "ingest/i1", None, {"code": "rate-limited", "status": 429}), recall(5)], None, None),
        ([recall(5)], None, None),
    ],
)
def test_settlement_is_claimed_only_as_far_as_the_polls_show(read, later, status, settled):
    job = read(ingest(0), *later).by_id["i1"]
    assert (job.status, job.settled_at) == (status, settled and moment(settled))


def explain(second, **memories):
    items = [{"sourceId": source, "memories": count} for source, count in memories.items()]
    return call(second, "ingest/i1/explain", None, {"items": items})


def test_explain_shows_that_a_settled_push_gave_no_memory(read):
    assert read(ingest(0), poll(9), explain(10, s1=0)).by_id["i1"].outputs == ()
    assert read(ingest(0), poll(9), explain(10, s1=2)).by_id["i1"].outputs is None
    assert read(ingest(0), explain(1, s1=0), poll(9)).by_id["i1"].outputs is None


def test_one_item_of_a_batch_that_gave_no_memory_is_a_job_of_its_own(read):
    items = [{"id": name, "content": name, "identity": "ada"} for name in "ab"]
    log = read(call(0, "ingest/batch", {"items": items}, {"ingestionId": "i1"}), poll(9), explain(10, a=3, b=0))
    assert [(job.inputs, job.outputs) for job in log.of("job")] == [(("a", "b"), None), (("b",), ())]


@pytest.mark.parametrize(
    ("second", "method", "path", "lacking"),
    [
        (40, "POST", "ingest", True),
        (40, "DELETE", "data-points/s1", True),
        (40, "POST", "recall", False),
        (40, "GET", "ingest/i7", False),
        (-DAY, "POST", "ingest", False),
    ],
)
def test_the_servers_request_log_shows_another_clients_write(read, second, method, path, lacking):
    rows = [
        {"method": verb, "path": f"/api/v1/{target}", "receivedAt": moment(at).isoformat(), "credits": 1}
        for at, verb, target in ((1, "POST", "ingest"), (second, method, path))
    ]
    pages = [call(at, "requests?first=100", None, {"requests": rows, "hasMore": False}) for at in (90, 95)]
    log = read(ingest(0), poll(9), recall(60, result()), *pages)
    assert len(log.of("recall")) == 1
    assert [f"(1, the first {method} /api/v1/{path} at" in str(gap) for gap in log.gaps] == [True] * lacking


def test_a_memory_first_seen_late_is_not_dated_after_a_recall_that_could_have_had_it(read):
    assert read(ingest(0), recall(3600), recall(DAY, result())).by_id["d1"].at == moment(0)


def test_a_refused_ingestion_and_its_retry_have_one_source(read):
    refused = call(0, "ingest", {"content": "I live in York.", "identity": "ada"}, {"code": "busy", "status": 503})
    log = read(refused, ingest(5), poll(9))
    assert [(job.status, job.inputs) for job in log.of("job")] == [("failed", ("s1",)), ("settled", ("s1",))]
    assert len(log.said) == 1


def test_a_batch_is_one_job_with_a_message_for_each_item(read):
    request = {"items": [{"content": "one", "identity": "ada"}, {"content": "two", "identity": "bo"}]}
    receipts = [{"ordinal": 1, "sourceId": "b"}, {"ordinal": 0, "sourceId": "a"}]
    log = read(call(0, "ingest/batch", request, {"ingestionId": "i1", "items": receipts}))
    assert log.by_id["i1"].inputs == ("a", "b")
    assert (log.by_id["b"].text, log.by_id["b"].scope) == ("two", {"user": "bo"})


def test_new_content_under_one_id_is_a_new_message_and_retires_the_old_memory(read):
    before = ingest(0), poll(9), recall(20, result()), ingest(25, job="same")
    log = read(*before, ingest(30, "I live in Hull.", job="i2"), poll(40, job="i2"))
    assert [message.id for message in log.of("message")] == ["s1", "s1@2"]
    assert (log.by_id["d1"].sources, log.by_id["d1"].retired_at) == (("s1",), moment(40))


def test_a_result_that_changes_its_words_supersedes_itself(read):
    log = read(recall(0, result()), recall(50, result("Ada lives in Hull.", "Now in Hull.")))
    assert (log.by_id["d1"].superseded_by, log.by_id["d1"].retired_at) == ("d1@2", moment(50))
    assert log.by_id["s1"].text == "I live in York.\nNow in Hull."


def test_deleting_its_only_source_retires_a_memory(read):
    deletion = call(30, "data-points/s1", None, {"operationId": "o", "ids": ["s1"]})
    assert read(ingest(0), recall(20, result()), deletion).by_id["d1"].retired_at == moment(30)


def test_a_recall_of_the_past_may_return_what_was_superseded_since(read):
    old = result(supersededAt=moment(50).isoformat())
    then = {"queryTimestamp": moment(10).isoformat()}
    assert read(recall(DAY, old, request=then)).by_id["d1"].retired_at is None
    assert read(recall(DAY, old)).by_id["d1"].retired_at == moment(50)


@pytest.mark.parametrize(("audience", "owner"), [(None, None), ("sales", None), ("user-ada", {"user": "ada"})])
def test_a_source_served_to_another_identity_has_an_owner_only_in_a_personal_audience(read, audience, owner):
    log = read(ingest(0, audience=audience), recall(50, result(), request={"identity": "bo"}))
    assert log.by_id["d1"].scope == log.by_id["s1"].scope == owner
    assert ("served s1, which ada ingested, to bo" in log.remarks) == (audience is None)


def test_a_refused_recall_had_nothing_and_an_unlogged_response_is_unknown(read):
    asked = {"query": "q", "identity": "ada"}
    log = read(call(0, "recall", asked, {"code": "out-of-credits", "status": 402}), call(1, "recall", asked, None))
    assert [(recall.status, recall.hits) for recall in log.of("recall")] == [("error", ()), (None, None)]
    assert "line 2" in log.losses[0]


@pytest.mark.parametrize(("limit", "top_k"), [(5, 5), ("5", 5), (5.0, 5), ("all", None)])
def test_the_limit_is_read_however_it_was_typed(read, limit, top_k):
    assert read(recall(0, request={"limit": limit})).of("recall")[0].top_k == top_k


def test_rotated_files_are_one_log_in_the_order_of_time(tmp_path):
    write_lines(tmp_path / "a.jsonl", poll(9))
    write_lines(tmp_path / "b.jsonl", ingest(0), poll(1, False))
    for log in (Read(tmp_path), Read(tmp_path / "a.jsonl", tmp_path / "b.jsonl")):
        assert [job.status for job in log.of("job")] == ["settled"]


def test_bad_lines_are_named_and_other_endpoints_are_passed_over(read):
    log = read(call(0, "audiences", None, {}), {**poll(1), "at": "soon"}, {**poll(1), "at": None}, "[1]", ingest(0))
    assert [re.search(r"line (\d)", loss)[1] for loss in log.losses] == ["2", "3", "4"]
    assert log.said == [(None, "I live in York.")]


def test_the_logger_in_the_docs_writes_a_log_that_is_read(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/stores/logs.md").read_text()
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], namespace)
    sent = ingest(0)
    assert namespace["logged"]("/api/v1/ingest", lambda body: sent["response"], sent["request"]) == sent["response"]
    with pytest.raises(ZeroDivisionError):
        namespace["logged"]("/api/v1/recall", lambda body: 1 / 0, {"query": "q"})
    namespace["logged"]("/api/v1/ingest/i1", lambda body: {"settled": True}, "i1")
    log = Read(tmp_path / "past-calls.jsonl")
    assert (log.by_id["i1"].status, log.of("recall")[0].status) == ("settled", "error")
