"""Saving a trace as JSON or as a postmortem."""

import json
import os
import re
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Label, Static

from whymem._files.output import check_target, new_file
from whymem._model.errors import RequestError, WhymemError
from whymem._model.trace import Trace
from whymem._queries import Checkpoint, Queries
from whymem._views.tui.drawings.lines import MUTED, line
from whymem._views.tui.keys import key
from whymem._views.tui.screens.dialog import Dialog
from whymem._views.tui.widgets.field import Field
from whymem._views.tui.workers import read


class Save(Dialog[str]):
    """Its result is the name of the file written."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("ctrl+r", "mask", "Masking", "Turn the masking of this file on or off"),
    ]

    def __init__(self, queries: Queries, trace: Trace, ending: str) -> None:
        super().__init__()
        self._queries, self._trace = queries, trace
        self._redact = queries.redact
        self._replacing: str | None = None
        self._saving = False
        stem = re.sub(r"[^\w-]+", "-", f"{trace.verdict.cause}-{trace.artifact.id[:40]}", flags=re.ASCII)
        self.field = Field(stem.rstrip("-") + ending, id="file")
        self.status = Static(id="status")
        self.status.auto_links = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog form") as box:
            box.border_title, box.border_subtitle = "Save", "enter save · esc cancel"
            yield Label("File: .json for the trace, .md or .html for a postmortem")
            yield self.field
            yield self.status

    def on_mount(self) -> None:
        self._describe()

    def on_input_changed(self) -> None:
        self._replacing = None
        self._describe()

    def action_mask(self) -> None:
        self._redact = not self._redact
        self._describe()

    def on_input_submitted(self) -> None:
        if self._saving:
            return
        name, redact = self.field.value.strip(), self._redact
        force = name == self._replacing

        def work(checkpoint: Checkpoint) -> bool:
            return _save(self._queries, self._trace, name, checkpoint, redact=redact, force=force)

        def done(saved: bool) -> None:
            self._saving = False
            if saved:
                self.close(name)
            else:
                self._replacing = name
                self.status.update(line(f"{name} already exists. Press enter again to replace it.", "yellow"))

        def failed(error: WhymemError) -> None:
            self._saving = False
            self.status.update(line(str(error), "red", 1000))

        self._saving = True
        self.status.update(Text("Saving…", MUTED))
        read(self, "save", work, done, failed)

    def _describe(self) -> None:
        masked = "Secrets" if self.field.value.strip().lower().endswith(".json") else "Secrets and other users"
        masking = f"{masked} are masked." if self._redact else "Nothing is masked."
        switch = Text.assemble(("^r", "bold blue"), (" changes that.", MUTED)).on(click="screen.mask")
        self.status.update(Text.assemble((masking, MUTED if self._redact else "bold yellow"), " ", switch))


def _save(queries: Queries, trace: Trace, name: str, checkpoint: Checkpoint, *, redact: bool, force: bool) -> bool:
    """False if the file exists and may not be replaced."""
    path = Path(os.path.expanduser(name))
    if path.suffix.lower() not in (".json", ".md", ".html"):
        raise RequestError("the file's ending says what to write; end it with .json, .md or .html")
    check_target(path, force=True, stores=queries.paths)
    if os.path.exists(path) and not force:
        return False
    if path.suffix.lower() == ".json":
        with new_file(path, force=force, stores=queries.paths) as scratch:
            text = json.dumps(queries.masked_anew(trace, redact=redact).to_dict(), indent=2, ensure_ascii=False)
            scratch.write_text(f"{text}\n", encoding="utf-8", errors="backslashreplace")
    else:
        from whymem._views.report.postmortem import write_postmortem

        write_postmortem(queries.postmortem(checkpoint, trace, redact=redact), path, force=force, stores=queries.paths)
    return True
