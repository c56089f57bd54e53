"""Keeping a person's answers in a judgements file."""

import os
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Label, Static

from whymem._model.errors import WhymemError
from whymem._model.plurals import counted
from whymem._queries import Queries
from whymem._views.tui.drawings.lines import line
from whymem._views.tui.screens.dialog import Dialog
from whymem._views.tui.widgets.field import Field


class Keep(Dialog[str]):
    """Its result is the name of the file."""

    def __init__(self, queries: Queries) -> None:
        super().__init__()
        self._queries = queries
        self.field = Field("judgements.jsonl", id="file")
        self.status = Static(id="status")

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog form") as box:
            box.border_title, box.border_subtitle = "Keep", "enter keep · esc cancel"
            yield Label(f"Add {counted(self._queries.unsaved_answers, 'answer')} to which judgements file?")
            yield self.field
            yield self.status

    def on_input_submitted(self) -> None:
        name = self.field.value.strip()
        try:
            self._queries.keep_answers(Path(os.path.expanduser(name)))
        except (WhymemError, OSError) as error:
            self.status.update(line(str(error), "red", 1000))
        else:
            self.close(name)
