"""The application, which only wires the screens together."""

import os
from collections.abc import Sequence

from textual.app import App

from whymem._model.request import Request
from whymem._queries import Queries
from whymem._views.tui import theme
from whymem._views.tui.navigation import Navigation
from whymem._views.tui.screens.base import OpenAudit, OpenImpact, OpenTrace
from whymem._views.tui.screens.browse import BrowseScreen
from whymem._views.tui.screens.trace import TraceScreen


class WhymemApp(App[None]):
    TITLE = "whymem"
    CSS_PATH = "app.tcss"
    # The screens have a palette of their own. Textual's hides its cursor under NO_COLOR, and fails on a double click.
    ENABLE_COMMAND_PALETTE = False
    NOTIFICATION_TIMEOUT = 4

    def __init__(
        self, queries: Queries, request: Request | None = None, *, starters: Sequence[tuple[str, Request]] = ()
    ) -> None:
        # Textual picks its colour filter here, and the other one would paint the terminal's own colours black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self._queries, self._request, self._starters = queries, request or Request(artifact=""), starters
        self._last_trace: tuple[Request, Navigation] | None = None
        self.animation_level = "none"
        self.ansi_theme_dark, self.ansi_theme_light = theme.DARK_COLOURS, theme.LIGHT_COLOURS
        self.register_theme(theme.DARK)
        self.register_theme(theme.LIGHT)
        self.theme = theme.first_theme(no_color=self.no_color)

    def on_mount(self) -> None:
        self.push_screen(TraceScreen(self._queries, self._request) if self._request.artifact.strip() else self._lists())

    def on_open_trace(self, event: OpenTrace) -> None:
        self.push_screen(TraceScreen(self._queries, event.request))

    def on_open_impact(self, event: OpenImpact) -> None:
        from whymem._views.tui.screens.impact import ImpactScreen

        self.push_screen(ImpactScreen(self._queries, event.request))

    def on_open_audit(self, event: OpenAudit) -> None:
        from whymem._views.tui.screens.audit import AuditScreen

        self.push_screen(AuditScreen(self._queries, event.scope))

    async def action_leave(self) -> None:
        """Go back to the screen before, or to the lists if there is none."""
        screen = self.screen
        if isinstance(screen, TraceScreen):
            self._last_trace = screen.request, screen.navigation
            if screen.navigation.current and isinstance(below := self.screen_stack[-2], BrowseScreen):
                below.note_verdict(screen.trace)
        # The first screen of the stack is Textual's own blank one.
        await (self.pop_screen() if len(self.screen_stack) > 2 else self.switch_screen(self._lists()))

    async def action_search(self) -> None:
        while not isinstance(screen := self.screen, BrowseScreen):
            await self.action_leave()
        screen.set_focus(screen.field)

    def on_resume(self) -> None:
        if self._last_trace:
            self.push_screen(TraceScreen(self._queries, *self._last_trace))

    def action_switch_theme(self) -> None:
        if not self.no_color:
            self.theme = theme.LIGHT.name if self.current_theme.dark else theme.DARK.name

    def _lists(self) -> BrowseScreen:
        request = self._request
        # Of the options that came with an artifact, only the scope applies to other records.
        defaults = Request(artifact="", scope=request.scope) if request.artifact.strip() else request
        return BrowseScreen(self._queries, defaults, self._starters)
