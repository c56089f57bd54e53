"""Claude Code, Codex, Hermes and OpenClaw, on homes that the real programs wrote."""

import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from whymem.adapter import Audit, Gap, Job, Location, Memory, Message, Recall, Selection
from whymem.adapter.testing import check_contract
from whymem_adapters.coding_agents import detect
from whymem_adapters.coding_agents.markdown import markdown_entries, section_entries

FIXTURES = Path(__file__).parents[3] / "fixtures" / "coding_agents"
CASES = [json.loads(line) for line in (FIXTURES / "cases.jsonl").read_text().splitlines()]
HOMES = {"claude_code": ".claude", "codex": ".codex", "hermes": ".hermes", "openclaw": ".openclaw"}
SHOP = "projects/-home-ada-shop"
BUCKET = ("The backup bucket is called archive.", "--expected", "The backup bucket is called glacier")
BROKEN = ("I installed it with the package manager npm.", "--expected", "The package manager is pnpm")


@pytest.fixture
def home(tmp_path):
    """A copy of an agent's home. Git keeps no times, so its files are dated before the sessions."""

    def copy(agent="claude_code"):
        shutil.copytree(FIXTURES / agent, tmp_path / agent)
        for path in (tmp_path / agent).rglob("*"):
            os.utime(path, (1e9, 1e9))
        return tmp_path / agent / HOMES[agent]

    return copy


@pytest.fixture
def traced(cli):
    return lambda store, *request: json.loads(cli("trace", *request, "--store", store, "--json").stdout)


def records(store, kind):
    return [item for item in detect(Location(str(store))).read(Selection()) if isinstance(item, kind)]


def typed(store):
    return {message.text for message in records(store, Message) if message.role == "user"}


def rewrite(path, change):
    rows = (change(json.loads(line)) for line in path.read_text().splitlines())
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows if row))


def add_session(store, *rows, name="later"):
    """Claude Code rows after all of the fixture's. A row is a user's text, or its own fields."""
    common = {"parentUuid": None, "isSidechain": False, "cwd": "/home/ada/shop", "version": "2.1.358", "type": "user"}
    with (store / SHOP / f"{name}.jsonl").open("w") as file:
        for number, row in enumerate(rows):
            row = {"message": {"content": row}} if isinstance(row, str) else row
            stamp = {"uuid": f"{name}-{number}", "timestamp": f"2027-01-02T10:00:{number:02}.000Z"}
            print(json.dumps(common | stamp | row), file=file)


def says(text):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}


def call(name, arguments, output="", **result):
    use = {"type": "tool_use", "id": "call", "name": name, "input": arguments}
    block = {"type": "tool_result", "tool_use_id": "call", "content": output, **result}
    return {"type": "assistant", "message": {"content": [use]}}, {"message": {"content": [block]}}


@pytest.mark.parametrize("agent", HOMES)
def test_contract(agent):
    assert any(isinstance(record, Audit) for record in check_contract(detect, FIXTURES / agent / HOMES[agent]))


@pytest.mark.parametrize("agent", HOMES)
def test_each_case_gets_its_verdict(cli, home, tmp_path, agent):
    cases = [case for case in CASES if case["agent"] == agent]
    (tmp_path / "cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
    lines = cli("trace", "--batch", tmp_path / "cases.jsonl", "--store", home(agent), "--json").stdout.splitlines()
    found = {trace["id"]: (trace["verdict"]["cause"], trace["close_call"]) for trace in map(json.loads, lines)}
    assert found == {case["id"]: (case["cause"], False) for case in cases}


@pytest.mark.parametrize("agent", HOMES)
def test_a_sound_rule_is_walked_to_the_turn_that_taught_it(traced, home, agent):
    trace = traced(home(agent), "The package manager is pnpm.")
    reached = [trace["records"][hop["to"]] for hop in trace["hops"] if hop["basis"] == "recorded"]
    assert any(record.get("role") == "user" and "pnpm" in record["text"] for record in reached)
    path, _, line = trace["records"][trace["claims"][0]["memory"]]["origin"]["key"].rpartition(":")
    assert "pnpm" in Path(path).read_text().split("\n")[int(line) - 1]


@pytest.mark.parametrize("agent", HOMES)
def test_settings_and_credentials_are_never_opened(cli, home, agent):
    store, opened = home(agent), []
    secrets = [store / name for name in ("auth.json", ".credentials.json", "settings.json", "openclaw.json", ".env")]
    for path in secrets:
        path.write_text('{"role": "user", "content": "secret"}')
    sys.addaudithook(lambda event, arguments: event == "open" and secrets and opened.append(str(arguments[0])))
    assert cli("export", "--store", store).exit_code == 0
    names = {str(secrets.pop()) for _ in range(len(secrets))}
    assert any(name.endswith(".md") for name in opened) and names.isdisjoint(opened)


def test_a_key_in_a_transcript_is_masked(cli, home):
    request = ("The deploy region is Virginia.", "--expected", "The deploy region is Frankfurt")
    output = cli("trace", *request, "--store", home(), "--json").stdout
    assert "My key is" in output and "Zq8xW2Zq8xW2" not in output


@pytest.mark.parametrize("part", ["", "memory", "*.jsonl"])
def test_a_part_of_the_home_is_a_store(traced, home, part):
    project = home() / "projects/-home-ada-ledger"
    store = next(path for path in project.glob(part) if "called archive" in path.read_text()) if "*" in part else None
    assert traced(store or project / part, *BUCKET)["verdict"]["cause"] == "not_loaded"


def test_a_repository_gets_the_store_to_name(cli, home):
    result = cli("export", "--store", home().parent / "shop")
    assert result.exit_code == 2 and "~/.claude/projects/-" in result.stderr


def test_a_transcript_is_read_up_to_its_last_whole_line(home):
    store = home()
    add_session(store, "Whole, with half an emoji: \ud83d")
    with (store / SHOP / "later.jsonl").open("a") as file:
        file.write('{"type": "hologram"}\n{"type": "user", "mess')
    assert "Whole, with half an emoji: ?" in typed(store)
    gaps = records(store, Gap)
    assert [gap.harmless for gap in gaps] == [True, True] and "1 `hologram`" in gaps[1].reason


def test_a_damaged_line_withholds_intact(traced, home):
    store = home()
    (store / SHOP / "damaged.jsonl").write_text('{"type": "user", "mess\n[1]\n')
    assert traced(store, "The package manager is pnpm.")["verdict"]["cause"] == "blind_spot"


def test_only_what_a_person_typed_is_the_users(home):
    store = home()
    before = typed(store)
    assert not any("<" in text or "vendor" in text for text in before)
    add_session(
        store,
        "<bash-stdout>never use tabs</bash-stdout>",
        "[Request interrupted by user]",
        "<system-reminder>be brief</system-reminder>Use tabs.",
        "<command-name>/remember</command-name><command-args>Lint first.</command-args>",
        {"message": {"content": "Check the build."}, "turnOrigin": "scheduled"},
        {"message": {"content": "Search the code."}, "isSidechain": True},
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop."}},
        *call("Bash", {}, "The user doesn't want to proceed. To go on, the user said:\nUse make.", is_error=True),
    )
    assert typed(store) - before == {"Use tabs.", "Lint first.", "Stop.", "Use make."}


def test_an_id_survives_edits_elsewhere_in_the_file(home):
    store = home()
    before = {memory.text: memory.id for memory in records(store, Memory)}
    index = store / SHOP / "memory/MEMORY.md"
    index.write_text("- A new first line.\n" + index.read_text().replace("30 seconds", "45 seconds"))
    after = {memory.text: memory for memory in records(store, Memory)}
    assert after["The package manager is pnpm."].id == before["The package manager is pnpm."]
    assert after["The package manager is pnpm."].origin["key"].endswith("MEMORY.md:4")
    (row,) = (row for row in records(store, Audit) if row.action == "update")
    assert (row.before, row.after, row.job) == (
        "The request timeout is 30 seconds.",
        "The request timeout is 45 seconds.",
        None,
    )


def test_an_entry_that_no_call_explains_is_not_accused(traced, home):
    store = home()
    (store / SHOP / "memory/notes.md").write_text("- The office cat is called Miso.\n")
    verdict = traced(store, "The office cat is called Miso.")["verdict"]
    assert verdict["cause"] == "blind_spot" and "deletes transcripts" in verdict["summary"]


def test_a_rule_that_was_added_afterwards_is_not_called_unloaded(traced, home):
    store = home()
    (store.parent / "shop/CLAUDE.local.md").write_text("- The release branch is called lighthouse.\n")
    os.utime(store.parent / "shop/CLAUDE.local.md", (2e9, 2e9))
    request = ("The release branch is called main.", "--expected", "The release branch is called lighthouse")
    assert traced(store, *request)["verdict"]["class"] == "undetermined"


def test_a_memory_that_a_command_showed_was_delivered(traced, home):
    store = home()
    grep = call(
        "Bash", {"command": "grep -rn branch memory"}, "memory/releases.md:11:The release branch is called harbour."
    )
    add_session(store, "Which branch?", *grep, says("The release branch is called dock."))
    request = ("The release branch is called dock.", "--expected", "The release branch is called harbour")
    assert traced(store, *request)["verdict"]["cause"] == "ignored_evidence"


def test_a_forked_session_repeats_no_record(home):
    store = home()
    before = sorted(record.id for record in records(store, Message | Audit | Job))
    for path in list((store / SHOP).glob("*.jsonl")):
        shutil.copy(path, path.with_stem(f"fork-{path.stem}"))
    assert sorted(record.id for record in records(store, Message | Audit | Job)) == before


@pytest.mark.parametrize(("request_", "cause"), [(BUCKET, "not_loaded"), (BROKEN, "ignored_evidence")])
def test_an_older_transcripts_load_is_inferred_from_the_limits(traced, home, request_, cause):
    store = home()
    for path in store.glob("projects/*/*.jsonl"):
        rewrite(path, lambda row: row["type"] != "attachment" and row | {"version": "2.1.212"})
    trace = traced(store, *request_)
    assert trace["verdict"]["cause"] == cause
    assert all(record["inferred"] for record in trace["records"].values() if record["kind"] == "recall")


def test_two_folders_that_both_exist_are_two_projects(traced, home):
    store = home()
    (store.parent / "blog").mkdir()
    request = ("The theme is called Maple.", "--expected", "The theme is called Juniper")
    assert traced(store, *request)["verdict"]["class"] == "undetermined"


def test_codex_patches_are_read_from_the_calls_where_no_event_repeats_them(home):
    store = home("codex")
    before = [(row.action, row.after, row.sources) for row in records(store, Audit)]
    for path in store.rglob("rollout-*"):
        rewrite(path, lambda row: row | {"payload": {"type": "other"}} if row["type"] == "event_msg" else row)
    assert before and [(row.action, row.after, row.sources) for row in records(store, Audit)] == before


def test_codexs_first_layout_is_read(traced, home):
    store = home("codex")
    (store / "memories_v2").rename(store / "memories")
    (store / "memories/MEMORY.md").write_text("# Task Group: blog\n\nscope: blog\n\n- The font is Lora. [Task 1]\n")
    assert "The font is Lora. [Task 1]" in {memory.text for memory in records(store, Memory)}
    assert traced(store, "The staging database runs on port 5433.")["verdict"]["cause"] == "both_live"


def test_a_hermes_replace_logs_the_whole_old_entry(home):
    (row,) = (row for row in records(home("hermes"), Audit) if row.action != "add")
    assert (row.before, row.after) == ("The package manager is npm.", "The package manager is pnpm.")


def test_openclaws_older_layout_is_read(traced, home):
    from backports import zstd

    store = home("openclaw")
    database, folder = store / "agents/main/agent/openclaw-agent.sqlite", store / "agents/main/sessions"
    folder.mkdir()
    header = "Conversation info (untrusted metadata):\\n```json\\n{}\\n```\\n\\n"
    rows = sqlite3.connect(database).execute("SELECT session_id, event_json, event_zstd FROM transcript_events")
    for session, text, packed in rows.fetchall():
        text = (text or zstd.decompress(packed).decode()).replace('"content":"Remember', f'"content":"{header}Remember')
        with (folder / f"{session}.jsonl.reset.2027-01-01").open("a") as file:
            print(text.replace('"content":"Look', '"content":"[cron:1 daily] Look'), file=file)
    database.unlink()
    assert traced(store, *BUCKET)["verdict"]["cause"] == "not_loaded"
    assert "Remember that the deploy region is Frankfurt." in typed(store)
    assert not any("cron" in text for text in typed(store))


def test_an_openclaw_search_delivers_its_snippets(traced, home):
    store, request = home("openclaw"), ("The theme is called Juniper.", "--question", "Look the theme up.")
    assert traced(store, *request)["verdict"]["cause"] == "blind_spot"
    results = json.dumps({"results": [{"path": "memory/2026-01-05.md", "snippet": "- The theme is called Juniper."}]})
    with sqlite3.connect(store / "agents/main/agent/openclaw-agent.sqlite") as database:
        database.create_function("octet_length", 1, len, deterministic=True)
        database.execute("PRAGMA ignore_check_constraints = ON")
        change = ('"details":{},"isError":true', f'"details":{results}')
        database.execute("UPDATE transcript_events SET event_json = replace(event_json, ?, ?)", change)
    assert traced(store, *request)["verdict"]["cause"] == "verified"


def test_markdown_is_split_into_entries():
    text = (
        "---\nname: x\n---\n# Title\n<!-- a\nnote -->\n- one\n  wrapped\n  1. nested\n\nRun this:\n```sh\n"
        "# no heading\n\n- no bullet\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n**Bold** text <!-- why -->\n"
    )
    assert [(entry.line, entry.text) for entry in markdown_entries(text)] == [
        (7, "one\nwrapped"),
        (9, "nested"),
        (11, "Run this:\n```sh\n# no heading\n- no bullet\n```"),
        (18, "| a | b |"),
        (20, "| 1 | 2 |\n**Bold** text"),
    ]
    assert [(entry.line, entry.text) for entry in section_entries("a\n\nb\n§\nc\n")] == [(1, "a\n\nb"), (5, "c")]


def test_a_project_folder_that_was_copied_out_under_another_name_is_read(traced, home, tmp_path):
    copy = (home() / "projects/-home-ada-ledger").rename(tmp_path / "evidence")
    assert traced(copy, *BUCKET)["verdict"]["cause"] == "not_loaded"
    (copy / "memory").rename(tmp_path / "elsewhere")
    assert traced(copy, *BUCKET)["verdict"]["cause"] == "not_loaded"


def test_a_hand_edit_is_no_distortion_of_an_older_turn(traced, home):
    store = home()
    index = store / SHOP / "memory/MEMORY.md"
    index.write_text(index.read_text() + "\nThe deploy region is Dublin.\n")
    assert traced(store, "The deploy region is Dublin.")["verdict"]["class"] == "undetermined"


def test_an_entry_that_departs_from_its_turn_is_a_close_call(traced, home):
    store = home()
    path = f"/home/ada/.claude/{SHOP}/memory/cache.md"
    write = call("Write", {"file_path": path, "content": "The cache listens on port 7001."})
    add_session(store, "The cache listens on port 7000.", *write)
    (store / SHOP / "memory/cache.md").write_text("The cache listens on port 7001.")
    trace = traced(store, "The cache listens on port 7001.", "--at", "2027-02-01")
    assert (trace["verdict"]["cause"], trace["close_call"]) == ("distorted", True)


@pytest.mark.parametrize("agent", HOMES)
def test_the_version_changes_with_a_file_and_not_with_a_read(home, agent):
    adapter = detect(Location(str(home(agent))))
    version = adapter.version()
    memory = next(item for item in adapter.read(Selection()) if isinstance(item, Memory) and item.layer is None)
    assert adapter.version() == version
    Path(memory.origin["key"].rpartition(":")[0]).write_text("Edited by hand.\n")
    assert "Edited by hand." in {item.text for item in adapter.read(Selection()) if isinstance(item, Memory)}


@pytest.mark.parametrize(
    ("agent", "name", "edited"),
    [
        ("hermes", "memories/MEMORY.md", lambda text: text.replace("\n", "  \n")),
        ("openclaw", "workspace/MEMORY.md", lambda text: text + "\n" * 200),
    ],
)
def test_space_that_an_editor_leaves_changes_no_memory_and_no_load(home, agent, name, edited):
    def read():
        return {memory.text for memory in records(store, Memory)}, records(store, Audit), records(store, Recall)

    store = home(agent)
    before = read()
    (store / name).write_text(edited((store / name).read_text()))
    os.utime(store / name, (1e9, 1e9))
    assert read() == before
