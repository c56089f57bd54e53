"""What holds for all four services: verdicts, the calls made, keys, limits and failures."""

import json
import time

import pytest

from support.contract import check_contract
from support.hosted.commands import cause, run, trace
from support.hosted.mem0 import Mem0
from support.hosted.platforms import Langfuse, LangSmith
from support.hosted.server import FIXTURES, KEY, RefusedError, uid
from support.hosted.zep import Zep
from support.redis_server import unused_port

MEM0_STORE = FIXTURES.parent / "logs" / "mem0-store"
CASE_FILES = {Zep: "zep", Mem0: "mem0", Langfuse: "traces", LangSmith: "traces"}
READS = {
    Zep: {
        "POST /api/v4/users/list",
        "POST /api/v4/users/lookup",
        "GET /api/v4/users/{id}",
        "POST /api/v4/graphs/list",
        "POST /api/v4/graphs/lookup",
        *(f"POST /api/v4/graphs/{{id}}/{name}/list" for name in ("episodes", "edges", "nodes", "observations")),
        "GET /api/v4/threads",
        "GET /api/v4/threads/{id}/messages",
        "GET /api/v4/tasks",
    },
    Mem0: {
        "GET /v1/entities/",
        "POST /v3/memories/",
        "GET /v1/memories/{id}/",
        "GET /v1/memories/{id}/history/",
        "GET /v1/events/",
        "GET /v1/event/{id}/",
    },
    Langfuse: {"GET /api/public/projects", "GET /api/public/v2/observations"},
    LangSmith: {"GET /api/v1/sessions", "POST /api/v2/runs/query"},
}


def cases(stand_in):
    return list(map(json.loads, (FIXTURES / f"{CASE_FILES[stand_in]}-cases.jsonl").read_text().splitlines()))


def beside(service):
    return [MEM0_STORE] if isinstance(service, Langfuse | LangSmith) else []


def is_later_page_of_the_slice(request):
    """A page after the first, of the listing that holds the user's memories or traces."""
    given = request.query | (request.body or {})
    is_slice = "edges" in request.call or "filters" in given or "io" in given.get("fields", "")
    return (is_slice or "INPUTS" in given.get("selects", ())) and ("cursor" in given or given.get("page", "1") != "1")


def refuse(status, headers=None, *, when=lambda request: True, detail=""):
    def interfere(request):
        if when(request):
            raise RefusedError(status, detail, headers)

    return interfere


@pytest.fixture(params=CASE_FILES, ids=lambda stand_in: stand_in.scheme)
def service(request, start):
    return start(request.param)


@pytest.mark.parametrize(
    ("stand_in", "case"),
    [pytest.param(kind, case, id=f"{kind.scheme}: {case['id']}") for kind in CASE_FILES for case in cases(kind)],
)
def test_the_verdict_is_the_planted_one(start, stand_in, case):
    service = start(stand_in)
    verdict = trace(case, service.store, *beside(service))["verdict"]
    assert verdict["cause"] == case["cause"], verdict["summary"]


def test_the_contract(service):
    def contents():
        return repr({name: value for name, value in vars(service).items() if name != "requests"})

    service.page_rows, service.empty_pages = 100, False
    assert check_contract(service.store, fingerprint=contents)


def test_only_the_listed_reads_are_sent(service):
    stores = [service.store]
    for arguments in (["export"], ["audit"], ["inspect"], ["search", "park"], ["trace", uid("unknown")]):
        assert run(*arguments, stores=stores).exit_code != 2
    assert run("trace", "anything", "--scope", uid("unknown"), stores=stores).exit_code == 3
    assert {request.call for request in service.requests} == READS[type(service)]


@pytest.mark.parametrize("scope", [[], ["--scope", "ada"]], ids=["whole", "one user"])
def test_a_snapshot_gives_the_same_verdicts_offline(service, scope, tmp_path):
    copy = tmp_path / "copy.whymem"
    assert run("snapshot", "-o", copy, *scope, stores=[service.store]).exit_code == 0
    chosen = [case for case in cases(type(service)) if not scope or case["scope"] == "ada"]
    live = [trace(case, service.store, *beside(service))["verdict"] for case in chosen]
    service.requests.clear()
    assert [trace(case, copy, *beside(service))["verdict"] for case in chosen] == live
    assert not service.requests
    assert KEY not in run("export", stores=[copy]).output


def test_a_small_project_needs_no_scope(service):
    case = cases(type(service))[1]
    assert (
        cause({key: value for key, value in case.items() if key != "scope"}, service.store, *beside(service))
        == case["cause"]
    )


def test_a_wrong_key_is_an_error_that_names_the_variable(service, monkeypatch):
    name = next(name for name, value in service.variables if value == KEY)
    monkeypatch.setenv(name, "another-false-key")
    result = run("trace", "anything", "--scope=ada", stores=[service.store])
    assert result.exit_code == 2
    assert name in result.stderr
    assert "another-false-key" not in result.output


def test_without_a_key_nothing_is_sent(service, monkeypatch):
    name = next(name for name, value in service.variables if value == KEY)
    monkeypatch.delenv(name)
    result = run("export", stores=[service.store])
    assert (result.exit_code, service.requests) == (2, [])
    assert name in result.stderr


def test_a_key_that_the_service_repeats_is_not_shown(service):
    service.interfere = refuse(400, detail=f"bad request with {KEY} and {service.header[1]}")
    result = run("export", stores=[service.store])
    assert result.exit_code == 2
    assert "bad request with" in result.stderr
    assert service.header[1].split()[-1] not in result.output


def test_a_redirect_does_not_take_the_key_elsewhere(service, start):
    elsewhere = start(type(service))
    service.interfere = refuse(307, {"Location": elsewhere.url})
    assert run("export", stores=[service.store]).exit_code == 2
    assert not elsewhere.requests


@pytest.mark.parametrize("reply", [b"<html>Sign in</html>", {"unexpected": True}], ids=["a page", "other JSON"])
def test_a_reply_of_another_shape_is_no_empty_store(service, reply):
    service.interfere = lambda request: reply
    result = run("export", stores=[service.store])
    assert result.exit_code == 2, result.output


def test_a_service_that_is_down_is_an_error(service):
    with unused_port() as port:
        result = run("export", stores=[f"{service.scheme}+http://127.0.0.1:{port}"])
    assert result.exit_code == 2
    assert "cannot reach" in result.stderr


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("{scheme}+http://me:false-secret@127.0.0.1:{port}", "takes no key in its URL"),
        ("{scheme}+http://127.0.0.1:{port}?api_key=false-secret", "unknown option `api_key`"),
        ("{scheme}+ftp://127.0.0.1:{port}", "is malformed"),
        ("{scheme}+http://127.0.0.1:{port}?since=whenever", "`since`"),
    ],
)
def test_a_bad_url_is_explained(service, url, advice):
    result = run("export", stores=[url.format(scheme=service.scheme, port=service.port)])
    assert (result.exit_code, service.requests) == (2, [])
    assert advice in result.stderr
    assert "false-secret" not in result.output


def test_a_rate_limit_is_waited_out(service, monkeypatch):
    waits, case = [], cases(type(service))[0]
    monkeypatch.setattr(time, "sleep", waits.append)
    service.interfere = refuse(429, {"Retry-After": "7"}, when=lambda request: len(service.requests) == 4)
    assert cause(case, service.store, *beside(service)) == case["cause"]
    assert waits == [7]


@pytest.mark.parametrize(
    ("interfere", "reason"),
    [
        (refuse(500, when=is_later_page_of_the_slice), "HTTP 500"),
        (refuse(429, {"Retry-After": "60"}, when=is_later_page_of_the_slice), "rate limit"),
    ],
    ids=["a failure", "a wait longer than --timeout"],
)
def test_a_page_that_fails_is_a_blind_spot_and_no_verdict(service, interfere, reason):
    service.interfere = interfere
    case = {"artifact": "You are allergic to nuts.", "expected": "Ada is allergic to penicillin.", "scope": "ada"}
    found = trace(case, service.store, *beside(service), timeout=20)
    assert found["verdict"]["class"] == "undetermined"
    assert reason in " ".join(found["blind_spots"])


def test_a_page_that_fails_leaves_an_export_incomplete(service):
    service.interfere = refuse(500, when=is_later_page_of_the_slice)
    rows = map(json.loads, run("export", stores=[service.store]).stdout.splitlines())
    assert any(
        row["kind"] == "coverage" and not row.get("complete") and "HTTP 500" in row.get("reason", "") for row in rows
    )


def test_pages_that_never_end_are_an_error(service):
    page = {"items": [], "results": [], "data": [], "next_cursor": "again", "next": "/?page=2", "meta": {"cursor": "a"}}
    service.interfere = lambda request: None if "sessions" in request.call else page
    result = run("export", stores=[service.store])
    assert result.exit_code == 2
    assert "the same page" in result.stderr


def grow(service, memories):
    """Other users, with 20 memories or one trace each."""
    service.page_rows, service.empty_pages = 1000, False
    if isinstance(service, Langfuse | LangSmith):
        service.add_strangers(memories // 5)
    for number in range(memories // 20 if isinstance(service, Zep | Mem0) else 0):
        rows = [{"id": f"{number}-{item}", "memory": "Likes tea.", "user_id": f"user-{number}"} for item in range(20)]
        if isinstance(service, Mem0):
            service.memories |= {row["id"]: row for row in rows}
            service.event("SEARCH", {"user_id": f"user-{number}", "query": "tea"}, [], "03-01")
            service.events.append(service.events.pop(0))
        else:
            service.add_user(f"user-{number}")
            service.rows[uid(f"graph user-{number}"), "edges"] += [
                {"uuid": row["id"], "fact": row["memory"]} for row in rows
            ]


@pytest.mark.parametrize(("stand_in", "count"), [(Zep, 19), (Mem0, 25), (Langfuse, 6), (LangSmith, 5)])
def test_the_requests_of_a_trace_are_set_by_one_users_slice(start, stand_in, count):
    counts, case = [], cases(stand_in)[1]
    for memories in (25_000, 100_000):
        service = start(stand_in)
        grow(service, memories)
        assert cause(case, service.store, *beside(service)) == case["cause"]
        counts.append(len(service.requests))
    assert counts == [count, count]


def test_a_large_project_asks_for_a_scope(service):
    grow(service, 10_000)
    result = run("trace", "You use the Station Road car park.", stores=[service.store])
    assert result.exit_code == 2
    assert "--scope" in result.stderr
    assert len(service.requests) < 10


@pytest.mark.parametrize("arguments", [("inspect",), ("show", "T-4711"), ("show", "deadbeef"), ("trace", "T-4711")])
def test_a_look_at_a_large_project_reads_a_few_owners_and_says_so(service, arguments):
    grow(service, 10_000)
    result = run(*arguments, stores=[service.store])
    assert ("--scope" if arguments[0] == "trace" else "only 3 of its owners were read") in result.output
    assert len(service.requests) < 100


def test_inspect_counts_all_of_a_small_project_alone(service):
    assert json.loads(run("inspect", "--json", stores=[service.store]).stdout)["counted_all"]
    grow(service, 10_000)
    assert not json.loads(run("inspect", "--json", stores=[service.store]).stdout)["counted_all"]
