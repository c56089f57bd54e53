"""The console, and the one way in which stored text reaches it."""

import os
import sys

from rich.console import Console
from rich.text import Text

from whymem._model.visible import one_line, visible

MARKS = {"failure": "✗", "undetermined": "?", "intact": "✓"}
COLOURS = {"failure": "red", "undetermined": "yellow", "intact": "green"}
BASIS_STYLES = {"recorded": "green", "inferred": "yellow", "broken": "bold red"}
_PIPED_WIDTH = 120


def stored_text(text: str, style: str = "", *, limit: int | None = None) -> Text:
    """Literal text with its control characters spelled out. With a limit, it is also cut to one line."""
    return Text(visible(text if limit is None else one_line(text, limit)), style=style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Rich would exit with 1, which here means that a failure was found.
        raise BrokenPipeError


def make_console() -> Console:
    piped = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    return _Console(highlight=False, markup=False, emoji=False, width=_PIPED_WIDTH if piped else None)


def print_line(console: Console, label: str, text: str, style: str = "bold") -> None:
    """A labelled sentence. A terminal wraps it under its label, and a pipe gets it on one line."""
    body = stored_text(text, limit=2000)
    if not console.is_terminal:
        console.print(Text.assemble((label, style), body), soft_wrap=True)
        return
    for number, line in enumerate(body.wrap(console, max(20, console.width - len(label)))):
        console.print(Text.assemble((" " * len(label) if number else label, style), line))
