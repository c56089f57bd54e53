"""What was not read is never healthy: no `intact`, and no green gate."""

import json
import os
import subprocess
import sys

import pytest

import whymem
from support.reports import INCIDENTS, run, write_rows

SOUND = [
    {"kind": "message", "id": "s1", "scope": "ada", "role": "user", "text": "I live in Berlin.", "at": "2026-01-01"},
    {"kind": "memory", "id": "m1", "scope": "ada", "text": "Ada lives in Berlin.", "sources": ["s1"]},
]


def gate(tmp_path, store, *words, lines=({"artifact": "m1"},)):
    batch = write_rows(tmp_path / "batch.jsonl", lines)
    return run("trace", "--batch", batch, "--store", store, "--fail-on", "silent_conflict", *words)


def test_a_gate_passes_only_if_everything_was_read(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    write_rows(logs / "jan.jsonl", SOUND)
    assert gate(tmp_path, logs).exit_code == 0
    for option, value in (("--max-records", "1"), ("--timeout", "1e-9")):
        result = gate(tmp_path, logs, "--json", option, value)
        assert (result.exit_code, json.loads(result.stdout)["verdict"]["class"]) == (3, "undetermined")
        assert option in result.stderr
    (logs / "memory.db").write_bytes(bytes(4096))
    result = gate(tmp_path, logs)
    assert (result.exit_code, "memory.db" in result.stderr, "intact (" in result.stdout) == (3, True, False)


def test_an_empty_batch_passes_a_gate_and_says_that_it_checked_nothing(tmp_path):
    result = gate(tmp_path, write_rows(tmp_path / "s.jsonl", SOUND), lines=[])
    assert (result.exit_code, "nothing was checked" in result.stderr) == (0, True)


def test_a_gate_does_not_pass_on_an_empty_store(tmp_path):
    assert gate(tmp_path, write_rows(tmp_path / "s.jsonl", [])).exit_code == 3


def test_an_export_keeps_the_blind_spot_of_its_store(tmp_path):
    store = write_rows(tmp_path / "s.jsonl", [*SOUND, {"kind": "message", "id": "s2", "text": "x", "at": "never"}])
    copy = write_rows(tmp_path / "copy.jsonl", list(whymem.open(store).export()))
    assert whymem.open(copy).trace("m1").verdict.cause == "blind_spot"


def test_batch_keys_are_read_in_any_letter_case(tmp_path):
    lines = [{"Artifact": "answer-1", key: "The team meeting is on Wednesday"} for key in ("expected", " Expected")]
    result = gate(tmp_path, INCIDENTS / "both_live" / "store.jsonl", "--json", lines=lines)
    clean, typed = map(json.loads, result.stdout.splitlines())
    assert typed["stations"] == clean["stations"] != []


def test_owners_are_read_as_data_frames_and_databases_write_them(tmp_path):
    (csv := tmp_path / "t.csv").write_text("thread_id,user_id,role,content\n1,NULL,user,NULL\n2,42.0,user,42.0\n")
    native = write_rows(tmp_path / "s.jsonl", [{"kind": "memory", "id": "m", "scope": 42.0, "text": "t"}])
    owners = {row["text"]: row.get("scope") for row in whymem.open(csv, native).export() if "text" in row}
    assert owners == {"NULL": None, "42.0": {"user": "42"}, "t": {"user": "42"}}


@pytest.mark.parametrize("others", [0, 200])
def test_a_source_is_found_by_words_at_the_end_of_a_long_text(tmp_path, others):
    text = "The committee approved the minutes. " * 800 + "The contract with Halvorsen renews on 3 June."
    rows = [{"kind": "message", "id": f"n{n}", "role": "user", "text": f"Note {n}."} for n in range(others)]
    rows += [
        {"kind": "message", "id": "doc", "role": "document", "text": text},
        {"kind": "memory", "id": "m", "text": "The contract with Halvorsen renews on 3 June."},
    ]
    trace = whymem.open(write_rows(tmp_path / "s.jsonl", rows)).trace("m")
    assert [hop.to for hop in trace.hops] == ["doc"]


@pytest.mark.parametrize(("descriptor", "words"), [(0, "standard input is closed"), (1, "standard output is closed")])
def test_a_closed_standard_stream_gives_one_line(tmp_path, descriptor, words):
    store = write_rows(tmp_path / "s.jsonl", SOUND)
    command = [sys.executable, "-m", "whymem", "trace", "--batch", "-", "--store", store]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: os.close(descriptor))
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (2, 1, True)
