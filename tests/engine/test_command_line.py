"""Exit statuses, batches, and the command as a process."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest

from support.stores import (
    RIGHT,
    asked,
    cello,
    day,
    leeds,
    york,
)

RECORDS = [cello(), leeds(), york(), asked("m1")]
SOUND, FAULTY, UNKNOWN = {"artifact": "m0"}, {"artifact": "m1"}, {"artifact": "Penguins huddle for warmth"}
COMMAND = [sys.executable, "-m", "whymem"]


@pytest.fixture
def batch(cli, store):
    def run(requests, *options):
        result = cli("trace", "--batch", store(requests), "--store", store(RECORDS), "--json", *options)
        return result.exit_code, [json.loads(line) for line in result.stdout.splitlines()]

    return run


@pytest.mark.parametrize("form", [[], ["--json"]], ids=["tree", "json"])
@pytest.mark.parametrize(
    ("records", "status"),
    [([leeds(), asked("m1")], 0), (RECORDS, 1), ([cello(), asked(status="error")], 1), (cello(), 3), ([], 3)],
    ids=["intact", "fault", "not memory", "not found", "empty"],
)
def test_the_exit_status_follows_the_class(cli, store, records, status, form):
    result = cli("trace", "a1", "--store", store(records), *form)
    assert (result.exit_code, result.stderr) == (status, "")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        [""],
        ["m1", "--at", "last tuesday"],
        ["m1", "--scope", "=ada"],
        ["m1", "--scope", "ada", "--scope", "bo"],
        ["m1", "--recall", "no-such-search.json"],
        ["m1", "--max-records", "0"],
        ["m1", "--batch", "-"],
        ["--batch", "no-such-batch.jsonl", "--json"],
        ["--batch", "-", "--json", "--fail-on", "no_such_class"],
    ],
    ids=" ".join,
)
def test_a_wrong_call_exits_2_and_says_why_on_standard_error(cli, store, arguments):
    result = cli("trace", *arguments, "--store", store(RECORDS))
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr


def test_a_batch_answers_each_line_in_order_and_echoes_its_id(batch):
    status, lines = batch([FAULTY | {"id": "first"}, SOUND | {"id": 0}, UNKNOWN, FAULTY | {"id": "first"}])
    assert status == 0
    assert [line["verdict"]["cause"] for line in lines] == ["both_live", "verified", "not_found", "both_live"]
    assert [line.get("id") for line in lines] == ["first", 0, None, "first"]


def test_a_batch_line_takes_the_options_of_a_trace_and_ignores_other_keys(batch):
    pasted = {
        "artifact": "No idea.",
        "expected": RIGHT,
        "question": "Where is my home?",
        "owner": [1],
        "class": "intact",
    }
    status, lines = batch(
        [
            FAULTY | {"at": day(3)},
            FAULTY | {"at": "now", "expected": None},
            pasted | {"scope": "Ada"},
            pasted | {"scope": {"user": "Ada"}},
        ]
    )
    assert status == 0
    assert [line["verdict"]["cause"] for line in lines] == ["verified", "both_live", "split_identity", "split_identity"]


def test_a_batch_line_gets_the_trace_that_it_would_get_alone(batch, trace):
    requests = [
        {"artifact": "a1", "expected": RIGHT},
        FAULTY | {"at": day(3)},
        {"artifact": "m2", "at": day(9)},
        {"artifact": "a1"},
    ]
    for request, line in zip(requests, batch(requests)[1], strict=True):
        alone = trace(request.pop("artifact"), RECORDS, **request)
        assert all(line[key] == alone[key] for key in ("verdict", "findings", "hops", "blind_spots"))


@pytest.mark.parametrize(
    "bad",
    [
        "{",
        '{"artifact": "m1"',
        "[1]",
        '"m1"',
        "null",
        "{}",
        {"artifact": ""},
        {"artifact": ["m1"]},
        SOUND | {"at": "soon"},
        SOUND | {"expected": {}},
    ],
    ids=str,
)
def test_a_bad_line_yields_one_error_and_the_batch_goes_on(batch, bad):
    status, lines = batch([FAULTY, bad, SOUND], "--fail-on", "silent_conflict")
    assert status == 2
    assert ["error" in line for line in lines] == [False, True, False]


def test_a_bad_lines_id_is_echoed(batch):
    assert batch([SOUND | {"id": "x", "at": "soon"}])[1][0]["id"] == "x"


@pytest.mark.parametrize(
    ("classes", "status"),
    [([], 0), (["wrong_source"], 0), (["silent_conflict"], 1), (["wrong_source", "undetermined"], 1)],
    ids=str,
)
def test_a_batch_fails_only_on_the_classes_asked_for(batch, classes, status):
    assert batch([SOUND, FAULTY, UNKNOWN], *(f"--fail-on={each}" for each in classes))[0] == status


def test_an_empty_batch_prints_nothing_and_exits_0(batch):
    assert batch([]) == (0, [])


def test_help_imports_no_heavy_library():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"textual", "sqlalchemy", "psycopg", "networkx", "pydantic", "numpy", "jinja2"}


@pytest.mark.parametrize(
    "name", ["trace", "tui", "report", "impact", "audit", "export", "snapshot", "init", "explain", "demo"]
)
def test_every_command_has_help(cli, name):
    assert name in cli("--help").stdout
    assert cli(name, "--help").exit_code == 0


@pytest.mark.parametrize("arguments", [["export"], ["trace", "m0"]], ids=lambda each: each[0])
def test_a_closed_pipe_ends_the_command_quietly(store, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*COMMAND, *arguments, "--store", store(RECORDS)], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) in [(0, b""), (141, b"")]


def test_ctrl_c_ends_a_batch_without_a_traceback(store):
    command = [*COMMAND, "trace", "--batch", store([FAULTY] * 5000), "--store", store(RECORDS), "--json"]
    # A shell starts a background job with SIGINT ignored, and children would inherit that.
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert b"Traceback" not in errors


def test_the_demo_shows_five_classes_and_a_sound_rule_and_ends_with_a_command(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("demo")
    shown = result.stdout.replace("_", " ")
    assert result.exit_code == 0
    for name in ("wrong source", "failed join", "retrieval miss", "silent conflict", "missing settlement"):
        assert name in shown
    assert re.search("intact.*rule.*heuristic.*observation.*thread", shown, re.S)
    assert re.search("whymem trace .*--store", "".join(shown.strip().splitlines()[-2:]))
    assert not list(tmp_path.iterdir())


def test_a_batch_shows_progress_on_a_terminal_and_keeps_it_out_of_the_results(store):
    screen, terminal = os.openpty()
    command = [*COMMAND, "trace", "--batch", store([SOUND] * 20_000), "--store", store(RECORDS), "--json"]
    with (
        store().open("w+") as results,
        subprocess.Popen(command, stdout=results, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process,
    ):
        os.close(terminal)
        shown = b""
        try:
            while b"20000" not in shown.replace(b",", b""):
                shown += os.read(screen, 4096)
        finally:
            process.kill()
            os.close(screen)
        results.seek(0)
        assert "\x1b" not in results.read()
