"""One trace: the verdict, the chain, and the record under the cursor."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from msgspec.structs import replace
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widgets import Static

from whymem._browse.changes import TraceWithHistory
from whymem._model.errors import RequestError, WhymemError
from whymem._model.request import Request
from whymem._model.scopes import format_scope
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Station, Trace
from whymem._queries import Queries
from whymem._views.explain import explanation
from whymem._views.tui.drawings.chain import chain_of
from whymem._views.tui.drawings.lines import MUTED
from whymem._views.tui.drawings.subject import Subject
from whymem._views.tui.drawings.time_track import draw_time_track
from whymem._views.tui.drawings.verdict import colour_of, draw_findings, draw_station, draw_verdict, station_strip
from whymem._views.tui.keys import key
from whymem._views.tui.navigation import Entry, Navigation
from whymem._views.tui.screens.ask import Ask
from whymem._views.tui.screens.base import BaseScreen, OpenAudit, OpenImpact
from whymem._views.tui.screens.choices import moments_to_visit, records_around, records_to_pin
from whymem._views.tui.screens.keep import Keep
from whymem._views.tui.screens.page import Page
from whymem._views.tui.screens.picker import Picker
from whymem._views.tui.screens.repair import RepairPage
from whymem._views.tui.screens.save import Save
from whymem._views.tui.widgets.chain import Chain
from whymem._views.tui.widgets.fitted import Fitted
from whymem._views.tui.widgets.inspector import Inspector
from whymem._views.tui.widgets.rows import Rows

_STATIONS = """\
The stations are the right fact's way from being said to being delivered.

✓ passed   ✗ stopped here   ? the store does not record it   · never reached"""
_WITHOUT_TRACE = ("back", "reload", "help", "palette")


class TraceScreen(BaseScreen):
    AUTO_FOCUS = "#chain"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("y", "decide(True)", "Yes", "Answer yes to the question that the judge could not settle"),
        key("n", "decide(False)", "No", "Answer no to the question that the judge could not settle"),
        key("K", "keep", "Keep", "Keep your answers in a judgements file"),
        key("enter", "open", "Trace", "Make this record the new starting point"),
        key("c", "culprit", "Culprit", "Jump to the culprit"),
        key("a", "ask", "Ask", "Say what the answer should have been"),
        key("t", "time", "Time", "Choose the moment to judge"),
        key("s", "save('.md')", "Save", "Save a postmortem"),
        key("R", "repair", "Repair", "Read the repair, and copy it", show=False),
        key("f", "findings", "Findings", "Read the other findings and the blind spots"),
        key("left_square_bracket", "travel(-1)", "Earlier", "Step to the previous change"),
        key("right_square_bracket", "travel(1)", "Later", "Step to the next change"),
        key("p", "pin", "Pin", "Choose the record that holds the right fact"),
        key("i", "impact", "Impact", "List what this record went on to touch"),
        key("e", "explain", "Explain", "Read what this cause means", show=False),
        key("z", "zoom", "Zoom", "Give this record the whole screen, or take it back", show=False),
        key("n", "nearby", "Nearby", "Trace another turn of this thread, an audit row or a hit", show=False),
        key("y", "copy_id", "Copy id", "Copy this record's id", show=False),
        key("Y", "copy_command", "Copy command", "Copy the trace command that gives this screen", show=False),
        key("S", "save('.json')", "Save JSON", "Save the trace as JSON", show=False),
        key("A", "audit", "Audit", "Check this scope for faults", show=False),
        key("greater_than_sign", "forward", "Forward", "Go forward again", show=False),
        key("right,l", "descend", "Source", "Move to where this record came from", show=False),
        key("left,h", "ascend", "Derived", "Move to the record that came from this one", show=False),
    ]

    def __init__(self, queries: Queries, request: Request, navigation: Navigation | None = None) -> None:
        super().__init__(queries)
        self.request = request
        self.navigation = navigation or Navigation()
        self.verdict = Static(id="verdict")
        self.progress = Static(id="progress")
        self.chain = Chain()
        self.stations: Rows[Station] = Rows(
            lambda station, width: [draw_station(station, width)],
            id="stations",
            title="the right fact",
            about=_STATIONS,
        )
        self.left = Vertical(self.chain, self.stations, id="left")
        self.inspector = Inspector(queries)
        self.stations.add_class("aside")
        self._wide = self._tall = False
        self._pending: Request | None = None

    @property
    def entry(self) -> Entry:
        entry = self.navigation.current
        assert entry is not None, "check_action allows nothing that needs a trace until there is one"
        return entry

    @property
    def trace(self) -> Trace:
        return self.entry.traced.trace

    def panes(self) -> ComposeResult:
        yield self.verdict
        yield self.progress
        with Container(id="body"):
            yield self.left
            yield self.inspector

    def header(self) -> tuple[str, Text]:
        if self.navigation.current is None:
            return "", Text()
        moment = Text(f"as of {human_time(self.trace.moment)}", "bold yellow" if self.entry.home else MUTED)
        old = Text.assemble((" OLD ", "bold reverse red"), " ") if self.entry.old else Text()
        return format_scope(self.trace.scope) if self.trace.scope else "", old + moment

    def fit(self, *, wide: bool, tall: bool) -> None:
        self._wide, self._tall = wide, tall
        self._draw_verdict()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.navigation.current is None:
            return action in _WITHOUT_TRACE
        if action == "repair":
            return self.trace.repair is not None
        if action == "decide":
            return self.trace.verdict.doubt is not None
        return action != "keep" or bool(self.queries.unsaved_answers)

    def failed(self, error: WhymemError) -> None:
        self._pending = None
        if self.navigation.current is None:
            self.verdict.update("There is no trace to show. Escape goes to the lists.")
        elif not isinstance(error, RequestError):
            self.navigation.mark_old()
        super().failed(error)

    def on_mount(self) -> None:
        if self.navigation.current is None:
            self.verdict.update("Tracing…")
            self._go(self.request)
        else:
            self._show()

    def on_rows_moved(self) -> None:
        if self.stations.has_focus and (station := self.stations.current):
            self.chain.move_to(station.record)

    def on_tree_node_highlighted(self) -> None:
        if node := self.chain.current:
            self.entry.cursor = node.key
            self.inspector.inspect(Subject(node.record, self.trace, node.hop, self.entry.traced.memories.get(node.key)))

    def action_decide(self, yes: bool) -> None:
        doubt = self.trace.verdict.doubt
        if doubt is None or self.busy:
            return
        try:
            path = self.queries.decide(doubt, yes=yes)
        except RequestError as error:
            self.failed(error)
            return
        kept = f"It is kept in {path}." if path else "K keeps it in a file."
        self.say(f"You answered {'yes' if yes else 'no'}. {kept} Escape goes back, to change it.")
        self._go(self.entry.request, home=self.entry.home)

    async def action_keep(self) -> None:
        def kept(name: str) -> None:
            self.say(f"Kept in {name}. Give it to any command as --judgements.")
            self.refresh_bindings()

        await self.dialog(Keep(self.queries), kept)

    def action_open(self) -> None:
        if (artifact := self._stored_id()) is None:
            return
        if self.trace.verdict.cause == "ambiguous":
            self._go(replace(self.entry.request, artifact=artifact))
        elif artifact == self.trace.artifact.id:
            self.say("The trace already starts here.")
        else:
            self._start_from(artifact)

    async def action_nearby(self) -> None:
        if (node := self.chain.current) and node.record:
            picker = Picker("Trace which record?", records_around(self.queries, node.record))
            await self.dialog(picker, lambda choice: self._start_from(choice.value))

    def action_culprit(self) -> None:
        if culprit := self.trace.verdict.culprit:
            self.chain.move_to(culprit)
        else:
            self.say("This verdict names no culprit.")

    def action_descend(self) -> None:
        if (node := self.chain.current) and node.repeat:
            self.chain.move_to(node.key)
        elif node and node.has_children:
            self.chain.action_cursor_down()

    def action_ascend(self) -> None:
        if (node := self.chain.current) and node.hop:
            self.chain.move_to(node.hop.from_)

    def action_zoom(self) -> None:
        self.toggle_class("zoomed")
        self.set_focus(self.inspector if self.has_class("zoomed") else self.chain)

    async def action_back(self) -> None:
        if self.has_class("zoomed"):
            self.action_zoom()
        elif self.busy and self.navigation.current:
            self._pending = None
            self.stop_loading()
        elif self.navigation.step(-1):
            self._show()
        else:
            await super().action_back()

    def action_forward(self) -> None:
        if self.navigation.step(1):
            self.stop_loading()
            self._show()

    def action_reload(self) -> None:
        if (entry := self.navigation.current) is None:
            self._go(self.request)
        else:
            self._go(entry.request, home=entry.home, cursor=entry.cursor, in_place=True)

    async def action_ask(self) -> None:
        await self.dialog(Ask(self.trace), self._go)

    async def action_pin(self) -> None:
        offer, request = records_to_pin(self.queries, self.trace, self.entry.cursor), self.entry.request
        picker = Picker("Which record holds the right fact?", offer, hint="Type to search the store", tall=True)
        await self.dialog(picker, lambda choice: self._go(replace(request, expected=(choice.value,))))

    async def action_time(self) -> None:
        hint = "Type words, or a time such as 2026-05-02 14:30"
        picker = Picker("Judge as of which moment?", moments_to_visit(self.queries, self.entry), hint=hint)
        await self.dialog(picker, lambda choice: self._travel(choice.value))

    def action_travel(self, by: int) -> None:
        if request := self.entry.step(by, self._pending):
            self._travel(request)
        else:
            self.say(f"No {'later' if by > 0 else 'earlier'} change to these records is on record; t lists the others.")

    def action_findings(self) -> None:
        self.app.push_screen(Page("Findings", Fitted(partial(draw_findings, self.trace))))

    def action_repair(self) -> None:
        if self.trace.repair:
            self.app.push_screen(RepairPage(self.trace.repair))

    def action_explain(self) -> None:
        from rich.markdown import Markdown

        cause = self.trace.verdict.cause
        self.app.push_screen(Page(cause, Markdown(explanation(cause).partition("\n")[2], hyperlinks=False)))

    def action_impact(self) -> None:
        if (artifact := self._stored_id()) is not None:
            self.open_screen(OpenImpact(Request(artifact=artifact)))

    def action_audit(self) -> None:
        self.open_screen(OpenAudit(self.trace.scope))

    def action_copy_id(self) -> None:
        if node := self.chain.current:
            self.copy("the id", node.key)

    def action_copy_command(self) -> None:
        self.copy("the command", self.queries.command(self.entry.request))

    async def action_save(self, ending: str) -> None:
        await self.dialog(Save(self.queries, self.trace, ending), lambda name: self.say(f"Saved {name}"))

    def _stored_id(self) -> str | None:
        node, request = self.chain.current, self.entry.request
        stands_in = request.recall is not None and node is not None and node.key == request.recall.id
        if (
            node is None
            or node.record is None
            or node.key == PASTED
            or stands_in
            or getattr(node.record, "replayed", None)
        ):
            self.say("This is not a record in the store, so nothing can start from it.")
            return None
        return node.key

    def _start_from(self, artifact: str) -> None:
        self._go(Request(artifact=artifact, at=self.entry.request.at))

    def _travel(self, request: Request) -> None:
        entry = self.entry
        self._go(request, home=entry.home or entry, cursor=entry.cursor, in_place=entry.home is not None)
        self._pending = request

    def _go(
        self, request: Request, *, home: Entry | None = None, cursor: str | None = None, in_place: bool = False
    ) -> None:
        watching = self.entry.traced.watched if home else ()

        def done(result: TraceWithHistory) -> None:
            self._pending = None
            self.navigation.go(Entry(result, home, cursor), in_place=in_place)
            self._show()

        self.load("tracing", lambda checkpoint: self.queries.trace(checkpoint, request, watching), done)

    def _show(self) -> None:
        entry, trace = self.entry, self.trace
        self.chain.show(
            chain_of(entry.traced, with_watched=entry.home is not None), entry.cursor, trace.verdict.culprit
        )
        self.on_tree_node_highlighted()
        self.stations.show(
            trace.stations, next((at for at, station in enumerate(trace.stations) if station.state == "stopped"), 0)
        )
        self._draw_verdict()
        self.redraw_top()
        self.refresh_bindings()

    def _draw_verdict(self) -> None:
        roomy = self._wide and self._tall
        # Stacked, a short chain leaves its spare lines to the inspector.
        self.left.styles.max_height = None if self._wide else max(len(self.chain.items), 1) + 1 + self._tall
        self.stations.display = roomy and self.navigation.current is not None and bool(self.trace.stations)
        if self.navigation.current is None:
            return
        entry, trace = self.entry, self.trace
        self.verdict.set_classes(colour_of(trace.verdict))
        self.verdict.update(Fitted(partial(draw_verdict, trace, most=5 if self._tall else 3)))
        draws: list[Callable[[int], Text]] = [partial(draw_time_track, entry)] if entry.home else []
        if trace.stations and not roomy:
            draws.append(partial(station_strip, trace.stations))
        self.progress.update(Fitted(lambda width: [draw(width) for draw in draws]))
