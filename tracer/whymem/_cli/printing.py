"""What every command's output has in common."""

import json
import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from whymem._cli.exits import Exit
from whymem._model.causes import is_failure
from whymem._model.codec import record_to_dict
from whymem._model.records import Record
from whymem._model.visible import visible

_UNREAD_SHOWN = 5


def print_json(data: Any, *, indent: int | None = None) -> None:
    """Strict JSON. Text that could act on a terminal, or that its encoding lacks, is escaped."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False)
    if not text.isascii() and (not text.isprintable() or "utf" not in sys.stdout.encoding.lower()):
        text = json.dumps(data, indent=indent, allow_nan=False)
    elif indent:
        # The standard library is ten times as slow once it has to indent.
        text = msgspec.json.format(text, indent=indent)
    sys.stdout.write(text + "\n")


def finish_listing(records: Sequence[Record], notes: Sequence[str], unread: Sequence[str], *, as_json: bool) -> Exit:
    """Print the records as `export` does, if JSON was asked for. Whatever is no record goes to standard error."""
    for record in records if as_json else ():
        print_json(record_to_dict(record, embedding=False))
    sys.stdout.flush()
    for note in notes:
        click.echo(visible(f"note: {note}"), err=True)
    more = [f"and {len(unread) - _UNREAD_SHOWN:,} more"] if len(unread) > _UNREAD_SHOWN else []
    for reason in (*unread[:_UNREAD_SHOWN], *more):
        click.echo(visible(f"blind spot: {reason}"), err=True)
    return Exit.OK if records else Exit.UNDETERMINED


def exit_for(class_name: str) -> Exit:
    return Exit.FAILURE_FOUND if is_failure(class_name) else Exit.OK if class_name == "intact" else Exit.UNDETERMINED
