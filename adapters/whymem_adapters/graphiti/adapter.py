"""Reading Graphiti's graphs."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct, field

from whymem.adapter import (
    Adapter,
    Coverage,
    Gap,
    Record,
    RecordError,
    Scope,
    Selection,
    StoreError,
    parse_record,
    scope_key,
    time_or_none,
)
from whymem_adapters.graphiti import queries, translate
from whymem_adapters.graphiti.graphs import CypherError, Graphs, Parameters, Row
from whymem_adapters.graphiti.queries import Listing

_PAGE_ROWS = 5000
_PAGE_ROWS_WITH_VECTORS = 500
_DEFAULT_GROUPS = frozenset({"", "_"})


class _Survey(Struct):
    """Which groups each graph holds, and which groups lack episodes."""

    groups: dict[str, list[str]] = field(default_factory=dict)
    blank: set[str] = field(default_factory=set)
    direct: set[str] = field(default_factory=set)
    problems: list[str] = field(default_factory=list)
    grouped: bool = False

    def add(self, graphs: Graphs, graph: str) -> None:
        try:
            rows = [row for cypher in queries.SURVEY for row in graphs.query(graph, cypher, {})]
        except CypherError as error:
            self.problems.append(f"the graph `{graph}` of {graphs.label} could not be read: {error}")
            return

        def listed(*names: str) -> set[str]:
            return {str(group) for row in rows for name in names for group in row.get(name, ())}

        if groups := listed("spoken", "named"):
            self.groups[graph] = sorted(groups)
            self.grouped |= not groups <= _DEFAULT_GROUPS
            self.blank |= listed("blank")
            self.direct |= listed("direct")

    def scope(self, group: object) -> Scope | None:
        """A group is most often a user. An application that names no group has no scopes."""
        return {"user": str(group or "_")} if self.grouped else None


def recognise(graphs: Graphs) -> Adapter | None:
    """The adapter, if any of these graphs is Graphiti's."""
    survey = _Survey()
    for graph in graphs.names():
        survey.add(graphs, graph)
        if survey.groups:
            return GraphitiAdapter(graphs)
    graphs.close()
    if survey.problems:
        raise StoreError(f"{survey.problems[0]}; check its name, and that this user may query it")
    return None


class GraphitiAdapter(Adapter):
    recall_advice = (
        "Graphiti logs no searches: save the uuid and fact of each edge that `graphiti.search(...)` returns "
        "for this question as JSON, and pass it with --recall FILE"
    )

    def __init__(self, graphs: Graphs) -> None:
        self.label = graphs.label
        self._graphs = graphs
        self._surveyed: _Survey | None = None

    def read(self, selection: Selection, /) -> Iterator[Record | Gap]:
        survey = self._survey()
        yield from map(Gap, survey.problems)
        scopes = set(map(scope_key, selection.scopes))
        for graph, groups in survey.groups.items():
            chosen = [group for group in groups if scope_key(survey.scope(group)) in scopes]
            for listing in (queries.EPISODES, queries.FACTS, queries.ENTITIES):
                narrowed = listing.narrowed(selection, chosen)
                if narrowed is None or not any(map(selection.wants, listing.kinds)):
                    continue
                try:
                    for page in self._pages(graph, listing, *narrowed, vectors=selection.embeddings):
                        yield from self._records(graph, listing, page, survey)
                except CypherError as error:
                    reason = f"not every {listing.noun} in the graph `{graph}` of {self.label} was read: {error}"
                    yield from (Gap(reason, of=kind) for kind in listing.kinds)

    def scopes(self) -> Iterable[Scope]:
        survey = self._survey()
        groups = {group for groups in survey.groups.values() for group in groups}
        return [scope for group in groups if (scope := survey.scope(group))]

    def coverage(self) -> Iterator[Coverage]:
        survey = self._survey()
        problem = next(iter(survey.problems), None)
        for kind in ("message", "memory", "entity"):
            yield Coverage(id=f"coverage:{kind}", of=kind, complete=problem is None, reason=problem)
        for group in sorted(survey.blank | survey.direct):
            reason = (
                "Graphiti did not keep the text of some episodes (store_raw_episode_content is off)"
                if group in survey.blank
                else "some facts were added to Graphiti directly, with no episode"
            )
            scope = survey.scope(group)
            yield Coverage(id=f"coverage:message:{group}", of="message", scope=scope, complete=False, reason=reason)

    def clear_session_cache(self) -> None:
        self._surveyed = None

    def close(self) -> None:
        self._graphs.close()

    def _survey(self) -> _Survey:
        survey = self._surveyed
        if survey is None:
            survey = _Survey(problems=[self._graphs.partial] if self._graphs.partial else [])
            for graph in self._graphs.names():
                survey.add(self._graphs, graph)
            self._surveyed = survey if self.session_depth else None
        return survey

    def _pages(
        self, graph: str, listing: Listing, condition: str, parameters: Parameters, *, vectors: bool = False
    ) -> Iterator[list[Row]]:
        limit = _PAGE_ROWS_WITH_VECTORS if vectors else _PAGE_ROWS
        cypher = listing.query(condition, limit=limit, vectors=vectors, seek=self._graphs.seeks)
        after = ""
        # Only an empty page ends the list: a short one may have been cut by the server's own limit.
        while page := self._graphs.query(graph, cypher, {**parameters, "after": after}):
            yield page
            after = str(page[-1]["uuid"])

    def _records(self, graph: str, listing: Listing, page: list[Row], survey: _Survey) -> Iterator[Record | Gap]:
        beginning = self._facts_by_start(graph, page) if listing is queries.FACTS else {}
        for row in page:
            if listing is queries.FACTS:
                translated = translate.fact_fields(row, beginning.get(time_or_none(row["invalid_at"]), ()))
            else:
                translated = (
                    translate.episode_fields(row) if listing is queries.EPISODES else translate.entity_fields(row)
                )
            key = str(row["uuid"])
            origin = {"store": self.label, "table": f"{graph} {listing.noun}", "key": key}
            try:
                for fields in translated:
                    yield parse_record({**fields, "scope": survey.scope(row["group_id"]), "origin": origin})
            except RecordError as error:
                reason = f"the {listing.noun} {key} in the graph `{graph}` was skipped: {error}"
                yield Gap(reason, of=listing.kinds[0], id=key)

    def _facts_by_start(self, graph: str, facts: list[Row]) -> dict[datetime | None, list[Row]]:
        """The facts that became true just as one of these was invalidated."""
        found: dict[datetime | None, list[Row]] = {}
        if ended := [str(row["uuid"]) for row in facts if row["expired_at"] and row["invalid_at"]]:
            for page in self._pages(graph, queries.SUCCESSORS, queries.BEGINS_AT_AN_END, {"ended": ended}):
                for row in page:
                    found.setdefault(time_or_none(row["valid_at"]), []).append(row)
        return found
