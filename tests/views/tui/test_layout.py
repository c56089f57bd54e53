"""Pictures of the layout. The trace is made by hand, so that no verdict's wording, clock or path is in them."""

from datetime import UTC, datetime, timedelta

import pytest

from support.tui import LARGE, SMALL, User, in_loop, running, settle
from whymem._engine.tracer import Tracer
from whymem._model.records import Answer, Audit, Hit, Job, Memory, Message, Recall
from whymem._model.request import Request
from whymem._model.trace import STATIONS, Finding, Hop, Station, Trace
from whymem._queries import Queries
from whymem._stores.reader import Reader
from whymem._views.tui.app import WhymemApp
from whymem.adapter._contract import Adapter


def own(day, second=0):
    return {"scope": {"user": "ada"}, "at": datetime(2026, 3, day, 9, 30, second, tzinfo=UTC)}


HITS = (Hit(memory="m1", score=0.82), Hit(memory="m2", score=0.74, returned=False))
RECORDS = (
    Answer(id="a1", text="Your office is in Leeds.", question="Where is my office?", recalls=("r1",), **own(20, 2)),
    Recall(id="r1", query="Where is my office?", top_k=1, cutoff=0.5, hits=HITS, **own(20)),
    Memory(id="m1", text="Ada's office is in Leeds.", layer="observation", confidence=0.9, reinforced=3, **own(1, 9)),
    Memory(id="m2", text="Ada's office is in York.", origin={"table": "memories", "key": "2"}, **own(9, 40)),
    Audit(
        id="h1",
        memory="m2",
        action="update",
        before="Ada's office may move.",
        after="Ada's office is in York.",
        **own(9, 40),
    ),
    Job(id="j1", name="ingest", status="settled", settled_at=own(9)["at"] + timedelta(seconds=40), **own(9, 5)),
    Message(id="t1", thread="t", role="assistant", text="Where do you work?", **own(1)),
    Message(id="t2", thread="t", role="user", text="At the Leeds office, most days.", **own(1, 5)),
)
VERDICT = Finding(
    cause="both_live",
    summary="A sentence on what is wrong.",
    fix="A sentence on what to do.",
    culprit="m1",
    records=("m1", "m2"),
)
TRACE = Trace(
    request=Request(artifact="a1", expected=("York",)),
    artifact=RECORDS[0],
    verdict=VERDICT,
    findings=(VERDICT,),
    moment=RECORDS[1].at,
    records={record.id: record for record in RECORDS},
    hops=(
        Hop(from_="a1", to="r1", basis="recorded", evidence="a pointer"),
        Hop(from_="r1", to="m1", basis="recorded", evidence="hit 1"),
        Hop(from_="m1", to="t2", basis="inferred", evidence="the words match", words=("Leeds", "office")),
        Hop(from_="r1", to="m2", basis="recorded", evidence="hit 2"),
        Hop(from_="m2", to="t9", basis="broken", evidence="no such record"),
        Hop(from_="m2", to="j1", basis="recorded", evidence="its job"),
    ),
    roles={"behind": "m1", "right": "m2", "recall": "r1"},
    stations=tuple(
        Station(name=name, state=state, detail="a detail" * (state != "unreached"))
        for name, state in zip(STATIONS, ["unknown", *["passed"] * 5, "stopped", "unreached"], strict=True)
    ),
    blind_spots=("A sentence on what could not be seen.",),
    scope={"user": "ada"},
)


class Held(Adapter):
    def read(self, selection):
        return iter(RECORDS)

    def coverage(self):
        return []


class Fixed(Tracer):
    def __init__(self):
        super().__init__(Reader([Held()]))

    def trace(self, request, *, repair=False):
        return TRACE


@pytest.fixture(autouse=True)
def _plain_terminal(monkeypatch):
    for name in ("NO_COLOR", "COLORFGBG"):
        monkeypatch.delenv(name, raising=False)


@in_loop
async def test_the_smallest_screen_shows_the_verdict_and_both_values_with_no_key_pressed():
    async with running(Fixed(), TRACE.request) as user:
        rows = user.sees.splitlines()
        assert "silent conflict · both_live · inferred" in rows[1] and VERDICT.fix in user.sees
        assert any("in Leeds." in row and "in York." in row for row in rows)
        assert all(joint in user.sees for joint in ("└─  recall", "└─  ≈ message", "├─  ✗ t9"))


PICTURES = {
    "conflict": (TRACE.request, SMALL, ""),
    "conflict_large": (TRACE.request, LARGE, ""),
    "thread_light": (TRACE.request, SMALL, "T j"),
    "ranking": (TRACE.request, SMALL, "k"),
    "history_zoomed": (TRACE.request, SMALL, "j j z"),
    "time_line": (TRACE.request, SMALL, "G"),
    "findings": (TRACE.request, SMALL, "f"),
    "lists": (None, SMALL, ""),
    "lists_large": (None, LARGE, "j"),
}


@pytest.mark.parametrize("picture", PICTURES)
def test_layout(snap_compare, monkeypatch, picture):
    monkeypatch.setattr("whymem._queries.Tracer", lambda *_: Fixed())
    request, size, keys = PICTURES[picture]

    async def prepare(pilot):
        await settle(pilot)
        await User(pilot).press(*keys.split())

    assert snap_compare(WhymemApp(Queries(Fixed()), request), terminal_size=size, run_before=prepare)
