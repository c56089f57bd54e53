"""`whymem tui`."""

import contextlib
import os
from typing import Any

import click

from whymem._api import build_request
from whymem._cli.options import store_option
from whymem._cli.trace_options import open_store, trace_keywords, trace_options
from whymem._files.progress import showing_progress
from whymem._queries import Queries
from whymem._views.tui import require_terminal, run_tui


@click.command("tui")
@click.argument("artifact", required=False)
@store_option
@trace_options
def command(artifact: str | None, stores: tuple[str, ...], **options: Any) -> None:
    """Explore a store and its traces in the terminal.

    With ARTIFACT, it opens on that trace. Without, it lists the store's rules, memories, answers and threads,
    and the options apply to whichever you choose. Press ? for the keys.
    """
    request = build_request(artifact or "", **trace_keywords(options))
    if options["recall"] == "-":
        _take_keys_from_terminal()
    require_terminal()
    with showing_progress():
        store = open_store(stores, options)
    with store:
        run_tui(Queries(store._tracer, redact=store._redact), request)


def _take_keys_from_terminal() -> None:
    """Standard input carried the saved search, and has ended."""
    with contextlib.suppress(OSError), open("/dev/tty", "rb") as terminal:
        os.dup2(terminal.fileno(), 0)
