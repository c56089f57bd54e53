"""What every full screen has: the top line, a notice, the footer, and the keys that work everywhere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from whymem._model.errors import WhymemError
from whymem._model.request import Request
from whymem._model.visible import one_line, visible
from whymem._queries import Checkpoint, Queries
from whymem._views.tui.drawings.help import draw_help
from whymem._views.tui.drawings.lines import MUTED, line, spread, wrapped
from whymem._views.tui.keys import bindings_of, key, key_names
from whymem._views.tui.screens.page import Page
from whymem._views.tui.screens.picker import Choice, Picker, filtered
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.widgets.footer import KeyFooter
from whymem._views.tui.widgets.inspector import Inspector
from whymem._views.tui.workers import Result, read

_OPENING = "opening"
_WIDE = 110
_TALL = 32


@dataclass
class OpenTrace(Message):
    request: Request


@dataclass
class OpenImpact(Message):
    request: Request


@dataclass
class OpenAudit(Message):
    scope: dict[str, str] | None


class Resume(Message):
    """Go forward again, to the screen that was last left."""


class BaseScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "app.search", "Search", "Search the store"),
        key("r", "reload", "Reload", "Read the live store again", show=False),
        key("escape,backspace,less_than_sign", "back", "Back", "Go back"),
        key("tab", "app.focus_next", "Pane", "Move to the next pane", show=False),
        key("shift+tab", "app.focus_previous", "Previous pane", "Move to the previous pane", show=False),
        key("T", "app.switch_theme", "Theme", "Switch between light and dark", show=False),
        key("question_mark", "help", "Help", "Explain this pane, and list the keys"),
        key("ctrl+p", "palette", "Menu", "Search every action by name"),
        key("q,ctrl+c", "app.quit", "Quit", "Quit whymem"),
    ]

    def __init__(self, queries: Queries) -> None:
        super().__init__()
        self.queries = queries
        self.problem: str | None = None
        """Why the last read failed, until one succeeds."""
        self.busy = ""
        self.top = Static(Fitted(self._draw_top), id="top")
        self.notice = Static(id="notice")
        self.notice.display = False

    def compose(self) -> ComposeResult:
        self._fit()
        yield self.top
        yield self.notice
        yield from self.panes()
        yield KeyFooter(compact=True)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def header(self) -> tuple[str, Text]:
        """For the top line: the scope, and the status at its right."""
        raise NotImplementedError

    def fit(self, *, wide: bool, tall: bool) -> None:
        """Arrange the panes for the terminal's size."""

    def load(
        self, what: str, work: Callable[[Checkpoint], Result], done: Callable[[Result], None], *, delay: float = 0
    ) -> None:
        """Read what this screen shows. If that fails, the screen keeps what it has and says why."""

        def succeeded(result: Result) -> None:
            self.busy = ""
            self.report(None)
            done(result)
            self.redraw_top()

        self.busy = what
        self.redraw_top()
        read(self, "load", work, succeeded, self.failed, delay=delay)

    def stop_loading(self) -> None:
        self.workers.cancel_group(self, "load")
        self.busy = ""
        self.redraw_top()

    def failed(self, error: WhymemError) -> None:
        self.busy = ""
        self.report(str(error))
        self.redraw_top()

    def report(self, problem: str | None) -> None:
        if problem != self.problem:
            self.problem = problem
            text = Text.assemble(line(problem or "", "red", 1000), ("  r tries again", MUTED))
            self.notice.update(Fitted(lambda width: wrapped(text, width, Text("! ", "bold red"), most=3)))
            self.notice.display = problem is not None

    def redraw_top(self) -> None:
        self.top.update(Fitted(self._draw_top), layout=False)

    def open_screen(self, message: Message) -> None:
        """Ask for another screen. That takes a few frames to build, so this one answers the key first."""

        def go() -> None:
            self.busy = ""
            if self.is_active:
                self.post_message(message)

        if self.busy != _OPENING:
            self.workers.cancel_group(self, "load")
            self.busy = _OPENING
            self.redraw_top()
            self.top.call_after_refresh(go)

    def on_mount(self) -> None:
        # Clickable text keeps its own colours.
        for static in self.query(Static):
            static.auto_links = False

    def on_inspector_failed(self, event: Inspector.Failed) -> None:
        self.failed(event.error)

    def on_screen_resume(self) -> None:
        self.redraw_top()

    async def dialog(self, screen: Screen[Result], then: Callable[[Result], object]) -> None:
        """Ask the user, and go on unless they cancel."""

        def closed(result: Result | None) -> None:
            if result is not None:
                then(result)

        await self.app.push_screen(screen, closed)

    def say(self, words: str) -> None:
        self.app.clear_notifications()
        self.notify(visible(one_line(words, 600)), markup=False)

    def copy(self, what: str, text: str) -> None:
        # A control character would act on whatever it is pasted into.
        self.app.copy_to_clipboard(visible(text))
        self.say(f"Copied {what}: {text}")

    def on_resize(self) -> None:
        self._fit()

    async def action_back(self) -> None:
        await self.app.run_action("leave")

    async def action_palette(self) -> None:
        actions = [
            Choice(
                partial(self.app.run_action, binding.action, node),
                binding.description,
                binding.tooltip,
                " ".join(key_names(binding)),
            )
            for node in filter(None, (self, self.focused))
            for binding in bindings_of(node)
            if binding.action != "palette"
        ]
        # The application runs it, because an action may wait for this screen to close.
        await self.dialog(
            Picker("Actions", filtered(lambda _: actions)), lambda choice: self.app.call_later(choice.value)
        )

    def action_help(self) -> None:
        pane = self.focused
        groups = {"keys": list(bindings_of(self)), "in this pane": list(bindings_of(pane)) if pane else []}
        self.app.push_screen(Page("Help", Fitted(partial(draw_help, getattr(pane, "about", ""), groups))))

    def _fit(self) -> None:
        wide, tall = self.app.size.width >= _WIDE, self.app.size.height >= _TALL
        self.set_class(wide, "wide")
        self.set_class(tall, "tall")
        self.fit(wide=wide, tall=tall)

    def _draw_top(self, width: int) -> list[Text]:
        whose, right = self.header()
        stores = " + ".join(label if "://" in label else PurePath(label).name or label for label in self.queries.labels)
        left = Text.assemble(("whymem", "bold blue"), "  ", line(" · ".join(filter(None, (stores, whose))), MUTED))
        return [spread(left, line(f"{self.busy}…", "italic yellow") if self.busy else right, width)]
