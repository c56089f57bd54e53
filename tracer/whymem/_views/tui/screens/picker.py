"""Choosing one of many, by typing or by moving."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from whymem._model.errors import WhymemError
from whymem._queries import Checkpoint
from whymem._views.tui.drawings.lines import MUTED, line, spread
from whymem._views.tui.keys import key
from whymem._views.tui.screens.dialog import Dialog
from whymem._views.tui.widgets.field import Field
from whymem._views.tui.widgets.rows import Rows
from whymem._views.tui.workers import read

Value = TypeVar("Value")
_TYPING_SECONDS = 0.06
# The first read waits for the dialog to be drawn, which it would otherwise slow.
_FRAME_SECONDS = 0.03
_WIDEST_LABEL = 20


@dataclass(frozen=True)
class Choice(Generic[Value]):
    value: Value
    label: str
    text: str = ""
    aside: str = ""
    is_current: bool = False

    def fits(self, typed: str) -> bool:
        shown = f"{self.label} {self.text[:2000]} {self.aside}".lower()
        return all(word in shown for word in typed.lower().split())


ChoiceSource = Callable[[str, Checkpoint], Sequence[Choice[Value]]]
"""The choices for what has been typed. It runs in a thread, so it may read the store."""


def filtered(load: Callable[[Checkpoint], Sequence[Choice[Value]]]) -> ChoiceSource[Value]:
    """Choices that are read once, and then narrowed by what is typed."""
    loaded: list[Sequence[Choice[Value]]] = []

    def offer(typed: str, checkpoint: Checkpoint) -> list[Choice[Value]]:
        if not loaded:
            loaded.append(load(checkpoint))
        start = typed.strip().lower()
        return sorted(
            (choice for choice in loaded[0] if choice.fits(typed)),
            key=lambda choice: not choice.label.lower().startswith(start),
        )

    return offer


class Picker(Dialog[Choice[Value]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down", "move(1)", "Down", "Move down"),
        key("up", "move(-1)", "Up", "Move up"),
        key("pagedown", "move(10)", "Page down", "Move down ten"),
        key("pageup", "move(-10)", "Page up", "Move up ten"),
    ]

    def __init__(
        self, title: str, offer: ChoiceSource[Value], *, hint: str = "Type to narrow the list", tall: bool = False
    ) -> None:
        super().__init__()
        self._title, self._offer, self._tall = title, offer, tall
        self._offered_for: str | None = None
        self._chosen_early = False
        self._column = 0
        self.field = Field(placeholder=hint, id="typed")
        self.rows: Rows[Choice[Value]] = Rows(self._draw, id="choices", row_height=2 if tall else 1)
        self.rows.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title, box.border_subtitle = line(self._title), "enter choose · esc cancel"
            yield self.field
            yield self.rows

    def on_mount(self) -> None:
        self.rows.show((), empty="Reading…")
        self._ask("", _FRAME_SECONDS)

    def on_input_changed(self, event: Field.Changed) -> None:
        self._ask(event.value, _TYPING_SECONDS)

    def on_input_submitted(self) -> None:
        self.action_open()

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)

    def action_open(self) -> None:
        # Enter may come before the list has caught up with the typing.
        self._chosen_early = self._offered_for != self.field.value
        if not self._chosen_early and self.rows.current is not None:
            self.close(self.rows.current)

    def _ask(self, typed: str, delay: float) -> None:
        def done(choices: Sequence[Choice[Value]]) -> None:
            current = next((index for index, choice in enumerate(choices) if choice.is_current and not typed), 0)
            self._column = min(_WIDEST_LABEL, max((len(choice.label) for choice in choices[:200]), default=0))
            self.rows.show(choices, current, empty="Nothing fits." if typed else "There is nothing to choose from.")
            self._offered_for = typed
            if self._chosen_early:
                self.action_open()

        def failed(error: WhymemError) -> None:
            self.rows.show((), empty=line(str(error), "red", 1000))

        read(self, "offer", lambda checkpoint: self._offer(typed, checkpoint), done, failed, delay=delay)

    def _draw(self, choice: Choice[Value], width: int) -> list[Text]:
        label = line(choice.label, "bold")
        label.pad_right(0 if self._tall else max(0, self._column - label.cell_len))
        left, aside = Text.assemble(label, "  ", line(choice.text)), line(choice.aside, MUTED)
        return [spread(left, Text(), width), Text.assemble("  ", aside)] if self._tall else [spread(left, aside, width)]
