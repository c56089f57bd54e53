"""Regenerate docs/screenshot.svg: the TUI on the demo's first incident."""

import asyncio
import contextlib
import os
import re
import sys
from pathlib import Path

from whymem._cli import demo_store
from whymem._engine.tracer import Tracer
from whymem._queries import Queries
from whymem._stores.reader import Reader
from whymem._views.tui.app import WhymemApp

TARGET = Path(__file__).resolve().parent.parent / "docs" / "screenshot.svg"
SIZE = (124, 34)
FONTS = '"Fira Code", "DejaVu Sans Mono", Menlo, Consolas, monospace'


async def picture(store):
    app = WhymemApp(Queries(Tracer(Reader.open([store]))), demo_store.INCIDENTS[0][1])
    async with app.run_test(size=SIZE) as pilot:
        for _ in ("the trace", "the inspector's read"):
            await pilot.pause()
            await asyncio.gather(*(worker.wait() for worker in app.workers), return_exceptions=True)
        await pilot.pause()
        return app.export_screenshot(title="whymem demo --tui")


def self_contained(svg):
    """Rich links to a web font, which a README may not load, and numbers its classes anew each time."""
    svg = re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL)
    svg = svg.replace("font-family: Fira Code, monospace", f"font-family: {FONTS}")
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1)
    return "".join(f"{line.rstrip()}\n" for line in re.sub(r"terminal-\d+-", "terminal-", svg).splitlines())


def main():
    target = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else TARGET
    for name in ("NO_COLOR", "COLORFGBG"):
        os.environ.pop(name, None)
    # A relative path keeps this machine's folders out of the picture.
    with contextlib.chdir(demo_store.store_path().parent):
        svg = asyncio.run(picture(demo_store.store_path().name))
    target.write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
