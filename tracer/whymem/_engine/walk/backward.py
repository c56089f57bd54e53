"""The backward walk: from a memory through its parents to the messages, with each hop put to the judge."""

from datetime import timedelta
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.case import STAMP_SLACK, Case, once_per_memory
from whymem._engine.walk.imports import said_before_import
from whymem._engine.walk.origins import (
    Link,
    Origins,
    could_be_source,
    find_origins,
    hinted_turns,
    latest_source,
    pointers_of,
    recent_turns,
)
from whymem._engine.walk.shortlist import Worded, listed, passage
from whymem._judge.judge import Judging
from whymem._judge.lookup import Support
from whymem._judge.questions import Reading, Says, SourcesQuestion, Sourcing
from whymem._model.records import Entity, Memory, Message
from whymem._model.times import shifted

_MOST_CITED = 12
_NEARBY = 3
_WHOLE = 8
# A memory may cite thousands of others. Beyond this many, words alone read each hop, and no rival is sought.
_NEAREST = 40
# A source can be a little older than the memory that was made from it.
SOURCE_AGE = timedelta(days=1)


class Step(Struct, frozen=True):
    """One memory of a chain, and what the judge made of the hop to its sources."""

    origins: Origins
    contested: bool = False
    """Whether its rivals are sought."""
    sourcing: Sourcing | None = None
    """None if the judge was not asked, or all the pointers are broken."""
    candidates: tuple[Worded, ...] = ()
    asked: SourcesQuestion | None = None

    @property
    def memory(self) -> Memory:
        return self.origins.memory

    @property
    def current(self) -> list[Link]:
        return self.origins.current


class Chain(Struct, frozen=True, dict=True):
    """A memory and everything that it was built from, nearest first."""

    steps: tuple[Step, ...]

    @property
    def head(self) -> Memory:
        return self.steps[0].memory

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(step.memory.id for step in self.steps)

    @cached_property
    def source_ids(self) -> frozenset[str]:
        return frozenset(link.parent.id for step in self.steps for link in step.origins.links)

    @property
    def roots(self) -> list[Link]:
        """The links that end in something other than a memory."""
        return [link for step in self.steps for link in step.current if not isinstance(link.parent, Memory)]

    def cycle(self) -> tuple[str, str] | None:
        """Two memories of which each descends from the other."""
        order = {step.memory.id: number for number, step in enumerate(self.steps)}
        edges = [(step.memory.id, link.parent.id) for step in self.steps for link in step.origins.links]
        # Parents come after their children unless the lineage rejoins itself, which is rare.
        if all(order[child] < order.get(parent, len(order)) for child, parent in edges):
            return None
        import networkx

        try:
            first, second = networkx.find_cycle(networkx.DiGraph(edges))[0][:2]
        except networkx.NetworkXNoCycle:
            return None
        return first, second


def walk_back(case: Case, memory: Memory, *, judged: bool = True) -> Chain:
    """Without `judged`, the chain only shows where a memory came from, and no judge is asked."""
    steps: list[Step] = []
    seen, level, far = {memory.id}, [memory], replace(case, judge=Judging())
    while level:
        case.cache.prefetch(key for child in level for _, key, _ in pointers_of(case, child))
        first = len(steps)
        for child in level:
            if not judged:
                steps.append(Step(find_origins(case, child)))
            elif len(steps) < _NEAREST:
                steps.append(judge_step(case, child))
            else:
                steps.append(_as_copy(case, child) or replace(judge_step(far, child), contested=False))
        parents = (link.parent for step in steps[first:] for link in step.origins.links)
        level = list(
            {parent.id: parent for parent in parents if isinstance(parent, Memory) and parent.id not in seen}.values()
        )
        seen.update(parent.id for parent in level)
    return Chain(tuple(steps))


def _as_copy(case: Case, memory: Memory) -> Step | None:
    """A memory that has the very text and layer of the one memory that it cites is faithful without being read."""
    origins = find_origins(case, memory)
    if origins.broken or len(origins.links) != 1 or not (link := origins.links[0]).current or link.basis != "recorded":
        return None
    if not isinstance(parent := link.parent, Memory) or (parent.text, parent.layer) != (memory.text, memory.layer):
        return None
    return Step(origins, False, Sourcing({0: Reading(Says.YES, link.support.words)}, Says.YES), (parent,))


@once_per_memory
def judge_step(case: Case, memory: Memory) -> Step:
    origins = find_origins(case, memory)
    presumed = origins.current[:_MOST_CITED]
    if origins.broken and not presumed:
        return Step(origins, True)
    cited = any(link.basis == "recorded" or link.via for link in presumed)
    found = (*(link.parent for link in presumed), *_other_candidates(case, origins, cited=cited))
    records = tuple({record.id: record for record in found}.values())
    if not records:
        return Step(origins, True, Sourcing({}, Says.UNSURE))
    written = origins.version.since or case.moment
    candidates = tuple(passage(case, record, memory.text, until=shifted(written, STAMP_SLACK)) for record in records)
    candidates = tuple(
        replace(candidate, at=said) if (said := said_before_import(case, memory, record)) else candidate
        for candidate, record in zip(candidates, records, strict=True)
    )
    asked = SourcesQuestion(replace(passage(case, memory, memory.text), before=()), candidates, len(presumed), cited)
    sourcing = case.judge.sources(case.lookup, asked)
    chosen = [(records[index], reading) for index, reading in sourcing.sources.items() if reading.likely]
    if not cited and not (presumed and chosen and chosen[0][0] is presumed[0].parent):
        links = (Link(parent, "inferred", Support(0, reading.words, True, True)) for parent, reading in chosen[:3])
        origins = replace(origins, links=(*links, *(link for link in origins.links if not link.current)), runners_up=())
    return Step(origins, True, sourcing, records, asked)


def _other_candidates(case: Case, origins: Origins, *, cited: bool) -> list[Worded]:
    """What else may be the source, or may have supplied what the presumed source lacks."""
    memory, written = origins.memory, origins.version.since
    if memory.updated_at and len(case.history.versions(memory)) == 1 and memory.updated_at <= case.moment:
        written = max(written or memory.updated_at, memory.updated_at)
    # A store with no history may have rewritten the memory in place, from a later message.
    open_ended = not cited and memory.updated_at is None and not case.evidence.recorded("audit")
    threads = {thread for link in origins.current if (thread := getattr(link.parent, "thread", None)) is not None}

    def allowed(message: Message) -> bool:
        if cited and message.thread not in threads:
            return False
        in_place = (
            open_ended and origins.current and message.role != "assistant" and compatible(message.scope, memory.scope)
        )
        return could_be_source(case, memory, written, message) or bool(in_place and case.is_past(message))

    texts = [link.parent.text for link in origins.current[:_MOST_CITED]]
    search = partial(case.lookup.with_missing_values, memory.text, texts, _NEARBY)
    others: list[Worded] = [link.parent for link in origins.runners_up]
    until = latest_source(case, written)
    latest = max(until, case.moment) if open_ended else until
    others += listed(case.evidence.messages, search, allowed, whole=0, until=latest, threads=threads if cited else None)
    if not cited and not any(link.support.most for link in origins.current):
        recent = [turn for turn in recent_turns(case, memory, written) if turn.role != "assistant"]
        others += [*hinted_turns(case, memory, written)[:_WHOLE], *recent[:_NEARBY]]
        like = partial(case.lookup.like, "message", memory.text, _NEARBY)
        others += listed(
            case.evidence.messages, like, partial(could_be_source, case, memory, written), whole=_WHOLE, until=until
        )
    return others


def entities_of(case: Case, memory: Memory) -> list[Entity]:
    case.cache.prefetch(memory.entities or ())
    return [record for key in memory.entities or () if isinstance(record := case.cache.get(key, "entity"), Entity)]


def messages_complete(case: Case, memory: Memory) -> bool:
    """Whether every message that could be a memory's source is on record."""
    return case.evidence.complete("message", memory.at and shifted(memory.at, -SOURCE_AGE), memory.scope)
