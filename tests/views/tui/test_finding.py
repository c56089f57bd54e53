import threading
from datetime import UTC, datetime, timedelta

from support.tui import in_loop, incident, running, settle, write_store
from whymem._cli import demo_store
from whymem._engine.tracer import Tracer
from whymem._judge.judge import named_judge
from whymem._model.records import Record
from whymem._model.request import make_request
from whymem._stores.reader import Reader

RECORDS = [
    {"kind": "memory", "id": "r1", "scope": "ada", "layer": "rule", "text": "Never call before nine."},
    {"kind": "memory", "id": "m1", "scope": "ada", "layer": "observation", "text": "Ada lives in Leeds."},
    {"kind": "memory", "id": "m2", "scope": "bo", "text": "Bo lives in York."},
    {"kind": "answer", "id": "a1", "scope": "ada", "text": "You live in Leeds, near the station."},
    {"kind": "message", "id": "t:1", "scope": "ada", "thread": "t", "role": "user", "text": "I live in Leeds."},
    {"kind": "message", "id": "t:2", "scope": "ada", "thread": "t", "role": "assistant", "text": "Noted."},
]


def listed(user):
    return [item.id for item in user.screen.rows.items if isinstance(item, Record)]


@in_loop
async def test_the_lists_narrow_by_kind_scope_and_layer(tmp_path):
    async with running(write_store(tmp_path, RECORDS)) as user:
        await user.click_on("Memories")
        assert sorted(listed(user)) == ["m1", "m2", "r1"]
        await user.press("s", "a", "enter")
        assert sorted(listed(user)) == ["m1", "r1"]
        await user.press("L", "down", "enter")
        assert listed(user) == ["m1"]


@in_loop
async def test_the_list_follows_the_typing_and_keys_are_letters_there(tmp_path):
    async with running(write_store(tmp_path, RECORDS)) as user:
        await user.press("/", "y", "o", "r")
        assert listed(user) == ["m2"]
        await user.press("q")
        assert user.app.is_running and listed(user) == []
        await user.press("escape", "escape")
        assert len(listed(user)) == 5


@in_loop
async def test_a_pasted_answer_gives_its_candidates_and_enter_traces_the_best(tmp_path):
    async with running(write_store(tmp_path, RECORDS)) as user:
        await user.paste("Hello!\nYou live in Leeds,\nclose to the station.")
        assert listed(user)[0] == "a1"
        await user.press("enter")
        assert user.screen.trace.artifact.id == "a1"


@in_loop
async def test_a_thread_offers_its_turns(tmp_path):
    async with running(write_store(tmp_path, RECORDS)) as user:
        await user.press("left", "enter", "down", "enter")
        assert user.screen.trace.artifact.id == "t:2"


@in_loop
async def test_a_long_list_is_read_as_the_cursor_nears_its_end(tmp_path):
    store = write_store(tmp_path, [{"kind": "memory", "id": f"m{entry}", "text": "A fact."} for entry in range(500)])
    async with running(store) as user:
        assert "200+ listed" in user.sees
        await user.press("G")
        assert len(listed(user)) == 500 and user.screen.rows.current.id == "m199"


@in_loop
async def test_options_without_an_artifact_apply_to_the_one_chosen():
    store, request, _ = incident("both_live")
    async with running(store, make_request("", expected=request.expected)) as user:
        await user.press("enter")
        assert user.screen.trace.request == request


@in_loop
async def test_the_starters_come_first():
    async with running(demo_store.store_path(), starters=demo_store.INCIDENTS) as user:
        assert all(title in user.sees for title, _ in demo_store.INCIDENTS)
        await user.press("j", "enter")
        assert user.screen.trace.request == demo_store.INCIDENTS[1][1]


@in_loop
async def test_the_newest_come_first_however_late_the_store_gives_them(tmp_path):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    times = [(start + timedelta(hours=number)).isoformat() for number in range(2100)]
    records = [{"kind": "message", "id": f"s{number}", "text": "Hi.", "at": at} for number, at in enumerate(times)]
    async with running(write_store(tmp_path, records)) as user:
        assert (listed(user)[:2], user.screen.rows.current.id) == (["s2099", "s2098"], "s2099")


@in_loop
async def test_a_row_has_its_date_thread_owner_text_and_verdict_and_asks_no_judge(tmp_path):
    store, _, _ = incident("distorted")
    file = tmp_path / "judgements.jsonl"
    async with running(Tracer(Reader.open([store]), judge=named_judge("", None, file, ()))) as user:
        answer = user.screen.rows.current
        row = next(row for row in user.sees.splitlines() if "▌" in row)
        cells = [f"{answer.at:%Y-%m-%d}", "answer", answer.thread, answer.scope["user"], answer.text.split()[0]]
        assert row.split()[1:6] == cells and "✗ distorted" in row
        assert file.read_text() == ""
        await user.press("enter")
        assert file.read_text()


@in_loop
async def test_keys_are_answered_while_a_verdict_is_worked_out(tmp_path, monkeypatch):
    release, trace = threading.Event(), Tracer.trace
    monkeypatch.setattr(Tracer, "trace", lambda *args, **options: release.wait(30) and trace(*args, **options))
    async with running(write_store(tmp_path, RECORDS), wait=False) as user:
        while not getattr(user.screen, "listing", None):
            await user.pilot.pause(0)
        await user.pilot.press("j")
        assert (user.screen.rows.cursor, user.screen.verdicts) == (1, {})
        release.set()
        await settle(user.pilot)
        assert len(user.screen.verdicts) == 5


@in_loop
async def test_a_double_click_opens_a_row_and_chooses_in_a_picker(tmp_path):
    async with running(write_store(tmp_path, RECORDS)) as user:
        await user.press("left")
        await user.click_on("I live in Leeds.", times=2)
        await user.click_on("Noted.", times=2)
        assert user.screen.trace.artifact.id == "t:2"
