import json
import shlex

import pytest
from click.testing import CliRunner

from support.tui import LARGE, in_loop, incident, running, write_store
from whymem._cli.main import main
from whymem._views.tui.keys import bindings_of


@pytest.mark.parametrize("cause", ["distorted", "split_identity", "below_cutoff", "both_live", "raced"])
@in_loop
async def test_one_key_reaches_the_culprit_of_each_class(cause):
    store, request, case = incident(cause)
    async with running(store, request) as user:
        assert f"{case['class'].replace('_', ' ')} · {cause}" in user.sees
        await user.press("g")
        assert user.screen.chain.current.key == case["artifact"]
        await user.press("c")
        assert user.screen.inspector.subject.record.id == case["culprit"]
        assert "◀ culprit" in next(
            row for row in user.sees.splitlines() if "▌" in row and case["culprit"] in row and "◀" in row
        )


@in_loop
async def test_a_rule_is_walked_from_the_list_down_to_its_thread():
    store, _, _ = incident("verified")
    async with running(store) as user:
        await user.press("l", "enter")
        assert "intact · verified" in user.sees
        await user.press("l", "right", "l")
        assert user.screen.chain.current.key == "msg-3"
        assert "┃ A manager must approve any refund over 200 euros." in user.sees
        assert "Should anyone approve the refunds first?" in user.inspected
        await user.press("h")
        assert user.screen.chain.current.key == "mem-1"
        await user.press("l", "n", "up", "enter")
        assert user.screen.trace.artifact.id == "msg-2"


@in_loop
async def test_any_record_starts_a_trace_with_back_and_forward_and_escape_never_quits():
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.press("enter")
        assert user.screen.trace.artifact.id == "mem-1"
        await user.press("escape")
        assert (user.screen.trace.artifact.id, user.screen.chain.current.key) == ("answer-1", "mem-1")
        await user.press("escape", "escape", "escape")
        assert user.app.is_running and "Memories" in user.sees
        await user.press(">", ">")
        assert user.screen.trace.artifact.id == "mem-1"
        await user.press("q")
        assert user.app.return_code == 0


@in_loop
async def test_asking_shows_where_the_fact_stopped():
    store, request, _ = incident("below_cutoff")
    async with running(store, request.artifact) as user:
        assert "delivered" not in user.sees
        await user.press("a")
        await user.paste(request.expected[0])
        await user.press("enter")
        assert "✓ said" in user.sees and "✗ ranked" in user.sees and "· delivered" in user.sees


@in_loop
async def test_text_that_fits_two_people_is_settled_by_choosing_one_or_giving_a_scope(tmp_path):
    records = [
        {"kind": "message", "id": "t1", "scope": "ada", "role": "user", "text": "The door code is 4471."},
        {"kind": "memory", "id": "m1", "scope": "ada", "text": "The door code is 4471.", "sources": ["t1"]},
        {"kind": "memory", "id": "m2", "scope": "bo", "text": "The door code is 4471.", "sources": ["gone"]},
    ]
    async with running(write_store(tmp_path, records), "The door code is 4471.") as user:
        assert "ambiguous" in user.sees
        await user.click_on("memory m1", times=2)
        assert user.screen.trace.artifact.id == "m1"
        await user.press("escape", "a", "shift+tab", "=", "enter")
        assert "is not a scope" in user.sees
        await user.press("backspace", "b", "o", "enter")
        assert user.screen.trace.artifact.id == "m2"


@in_loop
async def test_a_pinned_record_becomes_the_right_fact():
    store, request, _ = incident("both_live")
    async with running(store, request.artifact) as user:
        await user.press("p")
        await user.paste("Marek Wednesday")
        await user.press("enter")
        assert user.screen.trace.request.expected == ("mem-2",)
        assert user.screen.trace.roles["right"] == "mem-2"


@in_loop
async def test_stepping_in_time_shows_what_the_store_believed_then():
    store, _, _ = incident("overwritten")
    async with running(store, "mem-1") as user:
        home = user.screen.trace

        def believed():
            return next(link.record.text for link in user.screen.chain.items if link.key == "mem-1")

        await user.press("[")
        assert "mem-1 rewritten" in user.sees and believed().endswith("dollars.")
        await user.press("[")
        assert "mem-1 written" in user.sees and believed().endswith("euros.")
        await user.press("[")
        assert "not yet written" in user.sees
        await user.press("]", "]", "]", "[")
        assert "mem-1 rewritten" in user.sees
        assert believed().endswith("dollars.")
        await user.press("t")
        await user.paste("2026-02-07 12:00")
        await user.press("enter")
        assert "as of 7 Feb 2026 12:00" in user.sees and believed().endswith("euros.")
        await user.press("escape")
        assert user.screen.trace is home


@in_loop
async def test_stepping_forward_again_gives_the_recall_back():
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.press("[")
        assert "recall" not in user.screen.trace.roles
        await user.press("]")
        assert user.screen.trace.roles["recall"] == "recall-1"


@in_loop
async def test_the_copied_command_gives_the_trace_that_was_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.press("y")
        assert user.app.clipboard == "mem-1"
        await user.press("[", "S", "enter", "Y")
        command = shlex.split(user.app.clipboard)
    (saved,) = tmp_path.iterdir()
    assert json.loads(saved.read_text()) == json.loads(CliRunner().invoke(main, [*command[1:], "--json"]).stdout)


@in_loop
async def test_a_postmortem_is_masked_and_replaces_a_file_only_when_told_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    card = "4111 1111 1111 1111"
    store = write_store(tmp_path, [{"kind": "memory", "id": "m1", "text": f"Her card is {card}."}])
    async with running(store, "m1") as user:
        await user.press("s")
        report = tmp_path / user.screen.field.value
        report.write_text("earlier")
        await user.press("enter")
        assert "already exists" in user.sees and report.read_text() == "earlier"
        await user.press("enter")
        assert "Her card is" in report.read_text() and card not in report.read_text()
        await user.press("s", "ctrl+r", "enter", "enter")
        assert card in report.read_text()


@in_loop
async def test_the_store_is_never_saved_over(tmp_path):
    store = tmp_path / "store.json"
    store.write_text(before := '{"kind": "memory", "id": "m1", "text": "Ada lives in Leeds."}\n')
    async with running(store, "m1") as user:
        await user.press("S", "ctrl+u")
        await user.paste(str(store))
        await user.press("enter", "enter")
        assert "being read" in " ".join(user.sees.replace("│", " ").split())
    assert store.read_text() == before


@in_loop
async def test_the_findings_the_explanation_and_the_help_are_one_key_away():
    store, request, _ = incident("overwritten")
    async with running(store, request, size=LARGE) as user:
        other = user.screen.trace.findings[1]
        for key, shown in (("f", other.cause), ("e", "False alarms"), ("?", "inferred: the texts match")):
            await user.press(key)
            assert shown in user.sees
            await user.press("escape")
        await user.press("tab", "?")
        assert "The stations are" in user.sees


@in_loop
async def test_the_mouse_chooses_a_row_starts_a_trace_and_presses_a_key():
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.click_on("message msg-2")
        assert user.screen.inspector.subject.record.id == "msg-2"
        await user.click_on("c Culprit")
        assert user.screen.inspector.subject.record.id == "mem-1"
        await user.click_on("memory mem-2", times=2)
        assert user.screen.trace.artifact.id == "mem-2"


@in_loop
async def test_the_palette_offers_every_action_and_the_footer_the_main_ones():
    store, request, _ = incident("both_live")
    async with running(store, request, size=(140, 40)) as user:
        bindings = list(bindings_of(user.screen))
        assert all(
            binding.description in user.sees
            for binding in bindings
            if binding.show and binding.key not in ("y", "n", "K")
        )
        await user.press("ctrl+p")
        assert {entry.description for entry in bindings} - {entry.label for entry in user.screen.rows.items} == {"Menu"}
        await user.paste("copy id")
        await user.press("enter")
        await user.pilot.pause()
        assert user.app.clipboard == "mem-1"
        await user.click_on("esc Back")
        assert "Memories" in user.sees


@in_loop
async def test_the_inspector_opens_a_long_thread_at_the_turn_and_scrolls(tmp_path):
    turns = [{"kind": "message", "id": f"t{n}", "thread": "t", "seq": n, "text": f"Turn {n}."} for n in range(60)]
    turns = [turn | {"role": "user" if turn["seq"] == 30 else "assistant"} for turn in turns]
    memory = {"kind": "memory", "id": "m", "text": "Turn 30.", "sources": ["t30"]}
    async with running(write_store(tmp_path, [*turns, memory]), "m") as user:
        await user.press("G")
        assert "┃ Turn 30." in user.sees
        await user.press("tab", "g")
        assert "Turn 0." in user.sees
        await user.press("space", "j")
        assert "Turn 0." not in user.sees


@in_loop
async def test_a_dialog_that_is_closed_twice_takes_no_other_screen_with_it():
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.press("f")
        page = user.screen
        page.close()
        page.close()
        await user.press("c")
        assert user.screen.chain.current.key == "mem-1"


@in_loop
async def test_impact_lists_what_a_record_reached_and_enter_traces_it():
    store, request, _ = incident("both_live")
    async with running(store, request) as user:
        await user.press("i")
        assert [entry.record.id for entry in user.screen.rows.items] == ["recall-1", "answer-1"]
        await user.press("G", "enter")
        assert user.screen.trace.request.artifact == "answer-1"
        await user.press("/")
        assert user.screen.field.has_focus


@in_loop
async def test_enter_on_an_audit_finding_opens_its_trace():
    store, _, case = incident("dangling_id")
    async with running(store) as user:
        await user.press("A")
        assert "dangling_id" in user.sees
        await user.press("enter")
        assert user.screen.trace.verdict.culprit == case["culprit"]
        await user.press("escape", "G")
        assert "examined" in user.sees
