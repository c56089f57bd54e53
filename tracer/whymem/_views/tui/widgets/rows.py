"""A list with a cursor. Only the rows in view are drawn, so its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import ClassVar, Generic, TypeVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from whymem._views.tui.drawings.lines import MUTED, wrapped
from whymem._views.tui.keys import movement_keys

Item = TypeVar("Item")
_GUTTER = 2


class Rows(ScrollView, Generic[Item], can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = movement_keys("move(1)", "move(-1)")

    class Moved(Message):
        """The cursor is on another row, or the rows have changed."""

    def __init__(
        self, draw: Callable[[Item, int], list[Text]], *, id: str, title: str = "", about: str = "", row_height: int = 1
    ) -> None:
        super().__init__(id=id)
        self.about = about
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.border_title = title and f" {title} "
        self._draw = draw
        self._row_height = row_height
        self._empty = Text()
        self._drawn: dict[tuple[int, int], list[Text]] = {}

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    @property
    def in_view(self) -> Sequence[Item]:
        first = self.scroll_offset.y // self._row_height
        return self.items[first : first + self.size.height // self._row_height + 1]

    def redraw(self) -> None:
        self._drawn = {}
        self.refresh()

    def show(self, items: Sequence[Item], cursor: int = 0, *, empty: str | Text = "") -> None:
        self.items, self._drawn = items, {}
        self._empty = Text(empty, MUTED) if isinstance(empty, str) else empty
        self.virtual_size = Size(0, len(items) * self._row_height)
        self.move_to(cursor)
        self.call_after_refresh(self._reveal)
        self.refresh()

    def move_to(self, index: int) -> None:
        before, self.cursor = self.cursor, max(0, min(index, len(self.items) - 1))
        for row in (before, self.cursor):
            self.refresh_lines(row * self._row_height, self._row_height)
        self._reveal()
        self.post_message(self.Moved())

    def action_move(self, by: int) -> None:
        self.move_to(self.cursor + by)

    def action_page_down(self) -> None:
        self.action_move(max(1, self.size.height // self._row_height - 1))

    def action_page_up(self) -> None:
        self.action_move(-max(1, self.size.height // self._row_height - 1))

    def action_scroll_home(self) -> None:
        self.move_to(0)

    def action_scroll_end(self) -> None:
        self.move_to(len(self.items))

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and (index := (offset.y + self.scroll_offset.y) // self._row_height) < len(self.items):
            self.move_to(index)
            if event.chain == 2:
                await self.screen.run_action("open")

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        index, part = divmod(y + self.scroll_offset.y, self._row_height)
        if index >= len(self.items):
            lines = [] if self.items else wrapped(self._empty, width, " " * _GUTTER)
            return self._strip(lines[y] if y < len(lines) else Text(), width)
        if (index, width) not in self._drawn:
            self._drawn[index, width] = self._draw(self.items[index], width - _GUTTER - 1)
        lines = self._drawn[index, width]
        text = lines[part] if part < len(lines) else Text()
        if index != self.cursor or (self.has_class("aside") and not self.has_focus):
            return self._strip(Text.assemble(" " * _GUTTER, text), width)
        background = Style(bgcolor=self.get_component_rich_style("rows--cursor").bgcolor)
        return self._strip(Text.assemble(("▌ ", "blue"), text), width, background)

    def _strip(self, text: Text, width: int, background: Style | None = None) -> Strip:
        style = self.rich_style + background
        return Strip(text.render(self.app.console)).apply_style(style).adjust_cell_length(width, style)

    def _reveal(self) -> None:
        if self.size.height:
            row = Region(0, self.cursor * self._row_height, 1, self._row_height)
            self.scroll_to_region(row, animate=False, immediate=True, force=True)
