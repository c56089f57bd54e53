"""Driving the TUI with Textual's pilot."""

import asyncio
import contextlib
import functools
import json
from pathlib import Path

from whymem._engine.tracer import Tracer
from whymem._model.request import make_request
from whymem._queries import Queries
from whymem._stores.reader import Reader
from whymem._views.tui.app import WhymemApp

INCIDENTS = Path(__file__).parents[2] / "fixtures" / "incidents"
SMALL, LARGE = (80, 24), (140, 40)


def in_loop(test):
    """Runs an async test."""
    return functools.wraps(test)(lambda *args, **kwargs: asyncio.run(test(*args, **kwargs)))


def incident(name):
    """A fixture's store, its request, and its label."""
    case = json.loads((INCIDENTS / name / "cases.jsonl").read_text().splitlines()[0])
    request = make_request(case["artifact"], **{key: case.get(key) for key in ("expected", "question", "scope", "at")})
    return INCIDENTS / name / "store.jsonl", request, case


def write_store(folder, records):
    path = folder / "store.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


async def settle(pilot):
    """Wait until every read has been answered, those that an answer starts included."""
    app = pilot.app
    try:
        await asyncio.wait_for(_settled(pilot), 60)
    except TimeoutError:
        busy = getattr(app.screen, "busy", "")
        raise AssertionError(f"{app.screen} never settled: busy {busy!r}, workers {list(app.workers)}") from None


async def _settled(pilot):
    app = pilot.app
    while True:
        await pilot.pause(0)
        await pilot.pause(0)
        if reading := [worker for worker in app.workers if not worker.is_finished]:
            await asyncio.gather(*(worker.wait() for worker in reading), return_exceptions=True)
        # A finished read hands its outcome to the screen a moment later, which may start the next.
        elif not (getattr(app.screen, "busy", "") or getattr(app.screen, "_judging", False)) or not app.is_running:
            return


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return self.app.screen

    @property
    def sees(self):
        """The text on the screen."""
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())

    @property
    def inspected(self):
        """Everything in the inspector, in view or not."""
        return "\n".join(line.plain for line in self.screen.inspector.drawing.lines)

    async def press(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await settle(self.pilot)

    async def paste(self, text):
        from textual.events import Paste

        self.app.post_message(Paste(text))
        await self.pilot.pause()
        await settle(self.pilot)

    async def click_on(self, words, *, times=1):
        # A list gets its size, and so shows its rows, a few frames after its screen.
        for _ in range(100):
            if words in self.sees:
                break
            await self.pilot.pause(0.05)
        assert words in self.sees
        y, row = next((y, row) for y, row in enumerate(self.sees.splitlines()) if words in row)
        await self.pilot.click(offset=(row.index(words), y), times=times)
        await self.pilot.pause()
        await settle(self.pilot)


@contextlib.asynccontextmanager
async def running(store, request=None, *, size=SMALL, starters=(), wait=True):
    tracer = store if isinstance(store, Tracer) else Tracer(Reader.open([store]))
    app = WhymemApp(Queries(tracer), make_request(request) if isinstance(request, str) else request, starters=starters)
    async with app.run_test(size=size, notifications=True) as pilot:
        if wait:
            await settle(pilot)
        yield User(pilot)
