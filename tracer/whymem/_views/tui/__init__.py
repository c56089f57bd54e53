"""The terminal interface. Textual is imported only once there is a terminal to run it in."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from whymem._model.errors import RequestError

if TYPE_CHECKING:
    from whymem._model.request import Request
    from whymem._queries import Queries

# While a read is running, a key press waits this long for the interpreter at each system call.
_SWITCH_SECONDS = 0.0005
# Textual waits for its next frame once or twice before it answers a key. It draws none while nothing changes.
_FRAMES_A_SECOND = "240"


def require_terminal() -> None:
    streams = (sys.stdin, sys.stdout, sys.stderr)
    if not all(stream is not None and stream.isatty() for stream in streams) or os.environ.get("TERM") == "dumb":
        raise RequestError(
            "the TUI needs a terminal, and this is not one; `whymem trace` prints the same trace as text"
        )


def run_tui(
    queries: "Queries", request: "Request | None" = None, *, starters: Sequence[tuple[str, "Request"]] = ()
) -> None:
    """Run until the user quits. A request with no artifact holds the options for whatever the user then chooses."""
    require_terminal()
    os.environ.setdefault("TEXTUAL_FPS", _FRAMES_A_SECOND)
    interval = sys.getswitchinterval()
    # Importing makes many objects and no garbage, and no later collection needs to look at them.
    gc.disable()
    try:
        from whymem._views.tui.app import WhymemApp

        gc.freeze()
        gc.enable()
        sys.setswitchinterval(_SWITCH_SECONDS)
        app = WhymemApp(queries, request, starters=starters)
        app.run()
    finally:
        sys.setswitchinterval(interval)
        gc.enable()
        gc.unfreeze()
    if app.return_code:
        raise RequestError("the TUI stopped with the error shown above; `whymem trace` prints the same trace as text")
