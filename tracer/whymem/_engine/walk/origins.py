"""Where one memory came from: by its pointers if it has any, else by its job, its time and its words."""

from datetime import datetime, timedelta
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from whymem._engine.evidence.history import Version
from whymem._engine.evidence.identity import compatible
from whymem._engine.walk.case import SAME_SITTING, SAME_TURN, STAMP_SLACK, Case, once_per_memory
from whymem._engine.walk.shortlist import Worded, distinct, memories_like, messages_like, passage
from whymem._judge.lookup import Nearby, Support
from whymem._judge.questions import Passage
from whymem._model.records import Audit, Job, Memory, Message, Record
from whymem._model.times import shifted, surely_before

_FIRST_LAYERS = (None, "observation", "fact", "episode", "episodic", "world", "experience", "event", "message")
_SHORTLIST = 16
_RECENT = 60
_LAST_THREAD_REACH = timedelta(days=1)


class Link(Struct, frozen=True):
    """One source of a memory."""

    parent: Worded
    basis: str
    support: Support
    via: Record | None = None
    """The audit row or job that names it, if the memory itself does not."""
    current: bool = True
    """False for a source of an earlier text of the memory."""


class Origins(Struct, frozen=True):
    memory: Memory
    version: Version
    links: tuple[Link, ...]
    broken: tuple[tuple[Record, str], ...] = ()
    """Pointers that lead nowhere, each with the record whose field holds it."""
    jobs: tuple[Job, ...] = ()
    runners_up: tuple[Link, ...] = ()

    @property
    def current(self) -> list[Link]:
        return [link for link in self.links if link.current]


def is_derived(memory: Memory) -> bool:
    """Whether a memory's layer is one that is built from other memories."""
    return (memory.layer and memory.layer.lower()) not in _FIRST_LAYERS


def pointers_of(case: Case, memory: Memory) -> list[tuple[Record, str, bool]]:
    """Each source id up to the memory's version: who holds it, and whether it speaks for that version's text."""
    version, versions = case.history.version_of(memory, case.moment), case.history.versions(memory)
    place = versions.index(version) if version in versions else None
    earlier, later = ([], []) if place is None else (versions[:place], versions[place + 1 :])
    earlier_rows = {other.row.id: other.row for other in earlier if other.row and other.text != version.text}
    writing, later_rows = ({other.row.id for other in some if other.row} for some in (versions, later))

    def is_later(row: Audit) -> bool:
        """Whether a row ends the memory, or belongs to a later version."""
        ends = row.action in ("supersede", "merge") and row.id not in writing
        return ends or row.id in later_rows or bool(later and surely_before(later[0].since, row.at))

    rows = [row for row in case.history.rows(memory.id) if row.after is not None]
    old = {key for row in earlier_rows.values() for key in row.sources or ()}
    named: list[tuple[Record, str, bool]] = [(memory, key, key not in old) for key in memory.sources or ()]
    for row in reversed(rows):
        if row is version.row or not is_later(row):
            named += [(row, key, row.id not in earlier_rows) for key in row.sources or ()]
    current = {key for _, key, now in named if now}
    first_holder = {key: holder for holder, key, _ in reversed(named)}
    return [(first_holder[key], key, key in current) for key in dict.fromkeys(key for _, key, _ in named)]


@once_per_memory
def find_origins(case: Case, memory: Memory) -> Origins:
    """The sources that pointers name or the shortlist puts first. No judge is asked."""
    version, named = case.history.version_of(memory, case.moment), pointers_of(case, memory)
    case.cache.prefetch(key for _, key, _ in named)
    previous = previous_version(case, memory)
    # A pointer from before a rewrite says nothing of the new text, nor one from after it of the old.
    rewritten_at = shifted(previous.since, timedelta(seconds=1)) if previous and previous.since else None
    replaced = version is not case.history.versions(memory)[-1]
    latest = shifted(version.since, STAMP_SLACK) if replaced and version.since else None
    cited: list[tuple[str, Worded, Record | None, bool]] = []
    broken = []
    for holder, key, current in named:
        found = [record for record in (*case.cache.all(key), case.history.memory(key)) if isinstance(record, Worded)]
        if not found and case.cache.get(key) is None:
            broken.append((holder, key))
        for parent in found:
            if holder is not memory:
                cited.append((key, _as_cited(case, memory, parent), holder, current))
            elif not surely_before(latest, parent.at):
                stale = surely_before(parent.at, rewritten_at)
                cited.append((key, _as_cited(case, memory, parent), None, current and not stale))
    links: dict[str, Link] = {}
    for support in case.lookup.closest(memory.text, [parent.text for _, parent, _, _ in cited]) if cited else ():
        key, parent, via, current = cited[support.index]
        links.setdefault(key, Link(parent, "recorded", support, via, current))
    ordered = tuple(sorted(links.values(), key=lambda link: not link.current))
    origins = Origins(memory, version, ordered, tuple(broken), _jobs(case, memory, version))
    if not origins.current and not broken:
        inferred = (origins.jobs and _from_jobs(case, origins)) or _from_words(case, origins)
        if not inferred:
            # A memory that was rewritten on nobody's word must still agree with the memories that it cites.
            ordered = tuple(replace(link, current=isinstance(link.parent, Memory)) for link in ordered)
        kept = len(inferred) if inferred and inferred[0].via else 1
        origins = replace(origins, links=(*inferred[:kept], *ordered), runners_up=tuple(inferred[kept:]))
    if later := _source_of_silent_rewrite(case, origins):
        return replace(origins, links=(later, *(replace(link, current=False) for link in origins.links)), runners_up=())
    return origins


def exchange(case: Case, origins: Origins) -> set[str]:
    """A memory's source messages, the replies that came before it was written, and what the agent replied to."""
    sources = [link.parent for link in origins.current if isinstance(link.parent, Message)]
    near = [(source, *case.evidence.neighbours(source)) for source in sources[:50]]
    replies = (turn for _, _, later in near for turn in later if not surely_before(origins.memory.at, turn.at))
    asked = (turn for source, earlier, _ in near if source.role == "assistant" for turn in earlier)
    return {message.id for message in (*sources, *replies, *asked)}


def previous_version(case: Case, memory: Memory) -> Version | None:
    """The text that this one replaced, if it is a rewrite."""
    version, versions = case.history.version_of(memory, case.moment), case.history.versions(memory)
    rewritten = version in versions and version.text != versions[0].text
    return versions[versions.index(version) - 1] if rewritten else None


def recent_turns(case: Case, memory: Memory, written: datetime | None) -> list[Message]:
    """The thread that was going on, or had last ended, when the memory was written. Latest first."""
    turns = case.evidence.messages_until(written, _RECENT) if written else []
    turns = [turn for turn in turns if turn.scope == memory.scope or compatible(turn.scope, memory.scope)]
    if not (turns and written and (ended := turns[0].at)) or written - ended > _LAST_THREAD_REACH:
        return []
    if turns[0].thread is not None:
        return [turn for turn in turns if turn.thread == turns[0].thread]
    return [turn for turn in turns if turn.at and ended - turn.at < SAME_SITTING]


def hinted_turns(case: Case, memory: Memory, written: datetime | None) -> list[Message]:
    """The messages that the store's timing or layout suggests."""
    case.cache.prefetch(memory.likely_sources or ())
    hinted = [turn for key in sorted(memory.likely_sources or ()) if isinstance(turn := case.cache.get(key), Message)]
    # The hints may be for another of the memory's texts.
    if len(case.history.versions(memory)) > 1 and written:
        return [turn for turn in hinted if turn.at is None or abs(turn.at - written) < SAME_TURN]
    return hinted


def latest_source(case: Case, written: datetime | None) -> datetime:
    return shifted(written or case.moment, STAMP_SLACK)


def could_be_source(case: Case, memory: Memory, written: datetime | None, message: Message) -> bool:
    """A reply from just after a write more likely echoes it, and the wrong answer is never a source."""
    if message.role == "assistant":
        in_time = not surely_before(written or case.moment, message.at)
        in_time = in_time and not (case.answer and message.text == case.answer.text)
    else:
        in_time = not surely_before(latest_source(case, written), message.at)
        # The next call's prompt may quote the memory that this call wrote.
        if memory.likely_sources and message.id not in memory.likely_sources and surely_before(written, message.at):
            in_time = in_time and case.lookup.without_quotes(message.text, [memory.text]) is None
    return in_time and compatible(message.scope, memory.scope)


def _as_cited(case: Case, memory: Memory, parent: Worded) -> Worded:
    return case.history.as_of(parent, memory.at or case.moment) if isinstance(parent, Memory) else parent


def _jobs(case: Case, memory: Memory, version: Version) -> tuple[Job, ...]:
    named = version.row.job if version.row else None
    if named is None and not case.evidence.jobs:
        return ()
    case.cache.prefetch(filter(None, [named]))
    jobs = [case.cache.get(named, "job"), *case.evidence.jobs_by_output.get(memory.id, ())]
    return tuple({job.id: job for job in jobs if isinstance(job, Job)}.values())


def _from_jobs(case: Case, origins: Origins) -> list[Link]:
    """The likeliest inputs of the jobs that wrote the memory."""
    memory, previous = origins.memory, previous_version(case, origins.memory)
    inputs = {key: job for job in origins.jobs for key in job.inputs or ()}
    case.cache.prefetch(inputs)
    taken = [
        (_as_cited(case, memory, parent), job)
        for key, job in inputs.items()
        if isinstance(parent := case.cache.get(key), Worded)
        and (
            previous is None
            or case.lookup.explains_rewrite(memory.text, previous.text, passage(case, parent, memory.text))
        )
    ]
    taken.sort(key=lambda entry: getattr(entry[0], "role", None) == "assistant")
    ranked = case.lookup.closest(memory.text, [parent.text for parent, _ in taken])
    if not ranked or not (len(inputs) == 1 or ranked[0].words):
        return []
    basis = "recorded" if len(inputs) == 1 else "inferred"
    also = (support for support in ranked[1:3] if support.some and support.most >= ranked[0].most)
    return [Link(taken[support.index][0], basis, support, taken[support.index][1]) for support in (ranked[0], *also)]


def _from_words(case: Case, origins: Origins) -> list[Link]:
    memory, written = origins.memory, origins.version.since
    links = _likeliest_messages(case, memory, written, recent_turns(case, memory, written))
    if not is_derived(memory):
        return links

    def is_lower(other: Memory) -> bool:
        lower = memory.id not in (other.id, other.superseded_by) and other.layer != memory.layer
        return lower and surely_before(other.at, memory.at) and compatible(other.scope, memory.scope)

    parents = [_as_cited(case, memory, parent) for parent in memories_like(case, memory.text, _SHORTLIST, is_lower)]
    # The message comes first, so that it wins a tie.
    rivals = [*(link.parent for link in links[:1]), *parents]
    for best in case.lookup.closest(memory.text, [rival.text for rival in rivals])[:1]:
        if isinstance(rivals[best.index], Memory) and best.some and (best.most or len(best.words) > 1):
            return [Link(rivals[best.index], "inferred", best)]
    return links


def _likeliest_messages(case: Case, memory: Memory, written: datetime | None, recent: list[Message]) -> list[Link]:
    hinted, previous = hinted_turns(case, memory, written), previous_version(case, memory)
    possible, until = partial(could_be_source, case, memory, written), latest_source(case, written)
    alike = [] if case.nearby_only else messages_like(case, memory.text, _SHORTLIST, possible, until=until)
    # Of equals, the later message is the nearer to the write.
    messages = sorted(
        distinct((*hinted, *recent, *alike)), key=lambda turn: (turn.at is not None, turn.at, turn.text), reverse=True
    )
    hints, last_thread = {turn.id for turn in hinted}, {turn.id for turn in hinted or recent}
    sitting = hints | {turn.id for turn in recent if written and turn.at and written - turn.at < SAME_SITTING}
    turns = [
        Nearby(
            passage=passage(case, message, memory.text, until=written),
            last_thread=message.id in last_thread,
            same_sitting=message.id in sitting,
            after_write=message.id not in hints and surely_before(written, message.at),
        )
        for message in messages
    ]
    ranked = case.lookup.likeliest_sources(
        Passage(memory.text, at=memory.at),
        turns,
        lambda: [sibling.text for sibling in case.evidence.written_with(memory)],
        previous.text if previous else None,
    )
    return [Link(messages[support.index], "inferred", support) for support in ranked]


def _source_of_silent_rewrite(case: Case, origins: Origins) -> Link | None:
    """For a row that was updated in place with no history: a message from just before that which says it better."""
    memory, since, updated = origins.memory, origins.version.since, origins.memory.updated_at
    if updated is None or since is None or updated - since < STAMP_SLACK:
        return None
    if surely_before(case.moment, updated) or len(case.history.versions(memory)) > 1:
        return None
    recent = [turn for turn in recent_turns(case, memory, updated) if surely_before(since, turn.at)]
    best = next((link for link in _likeliest_messages(case, memory, updated, recent) if link.parent in recent), None)
    known = [link.parent.text for link in origins.current[:20]]
    return best if best and case.lookup.adds_to(memory.text, best.parent.text, known) else None
