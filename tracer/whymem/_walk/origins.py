"""Where one memory came from: by its pointers if it has any, else by its words and its time."""

from datetime import datetime, timedelta

from msgspec import Struct

from whymem._evidence.history import Version
from whymem._evidence.identity import compatible
from whymem._match.provenance import SUPPORTED, Turn, support
from whymem._match.speech import agrees
from whymem._records import Answer, Audit, Job, Memory, Message, Record
from whymem._times import surely_before
from whymem._walk.case import STAMP_SLACK, Case

_SHORTLIST = 16
_RECENT = 60
_PLAINLY = 0.6
_SAME_SITTING = timedelta(hours=1)
_JUST_BEFORE = timedelta(minutes=10)
_LATEST_THREAD_REACH = timedelta(days=1)
_FIRST_LAYERS = (None, "observation", "fact", "episode", "episodic", "world", "experience", "event", "message")

Parent = Message | Memory | Answer


class Link(Struct, frozen=True):
    """One source of a memory."""

    parent: Parent
    basis: str
    share: float
    """How much of the memory it says."""
    via: Record | None = None
    """The audit row or job that names it, if the memory itself does not."""
    rank: float = 0.0
    current: bool = True
    """False for a source of an earlier text of the memory."""


class Origins(Struct):
    memory: Memory
    version: Version
    links: list[Link]
    broken: list[tuple[Record, str]]
    """Pointers that lead nowhere, each with the record whose field holds it."""
    jobs: list[Job]
    runners_up: list[Link]
    unexplained: Message | None = None
    """A message from just before the write, where no message shares the memory's words."""

    @property
    def current(self) -> list[Link]:
        return [link for link in self.links if link.current]


def is_derived(memory: Memory) -> bool:
    """Whether a memory's layer is one that is built from other memories."""
    return (memory.layer and memory.layer.lower()) not in _FIRST_LAYERS


def pointers_of(case: Case, memory: Memory, version: Version) -> list[tuple[Record, str, bool]]:
    """Each source id up to this version: who holds it, and whether it speaks for the version's text."""
    versions = case.history.versions(memory)
    earlier_rows = [each.row for each in versions[: versions.index(version)] if each.row] if version in versions else []
    rows = [
        row
        for row in case.history.rows(memory.id)
        if row.after is not None and not _ends_or_follows(row, version, versions)
    ]
    old = {key for row in earlier_rows for key in row.sources or ()}
    named: list[tuple[Record, str, bool]] = [(memory, key, key not in old) for key in memory.sources or ()]
    for row in reversed(rows):
        named += [(row, key, row not in earlier_rows) for key in row.sources or ()]
    current = {key for _, key, now in named if now}
    first_holder = {key: holder for holder, key, _ in reversed(named)}
    return [(first_holder[key], key, key in current) for key in dict.fromkeys(key for _, key, _ in named)]


def _ends_or_follows(row: Audit, version: Version, versions: list[Version]) -> bool:
    if row is version.row:
        return False
    place = versions.index(version) if version in versions else len(versions)
    later = versions[place + 1 :]
    ends = row.action in ("supersede", "merge") and not any(each.row is row for each in versions)
    return ends or any(each.row is row for each in later) or bool(later and surely_before(later[0].since, row.at))


def find_origins(case: Case, memory: Memory) -> Origins:
    version = case.history.version_of(memory, case.moment)
    named = pointers_of(case, memory, version)
    case.pool.need(key for _, key, _ in named)
    origins = Origins(memory, version, [], [], _jobs(case, memory, version), [])
    rewritten = version is not case.history.versions(memory)[0]
    superseded = version is not case.history.versions(memory)[-1]
    for holder, key, current in named:
        found = [each for each in (*case.pool.all(key), case.history.memory(key)) if isinstance(each, Parent)]
        if not found:
            if case.pool.get(key) is None:
                origins.broken.append((holder, key))
            continue
        link = max((_link(case, memory, parent, "recorded", holder) for parent in found), key=lambda each: each.share)
        if (
            superseded
            and holder is memory
            and version.since
            and surely_before(version.since + STAMP_SLACK, link.parent.at)
        ):
            continue
        # A pointer from before a rewrite says nothing of the new text.
        stale = rewritten and holder is memory and surely_before(link.parent.at, _previous_write(case, memory, version))
        origins.links.append(Link(link.parent, link.basis, link.share, link.via, link.share, current and not stale))
    origins.links.sort(key=lambda link: (not link.current, -link.share))
    if not origins.current and not origins.broken:
        _infer(case, origins)
    return origins


def _previous_write(case: Case, memory: Memory, version: Version) -> datetime | None:
    versions = case.history.versions(memory)
    since = versions[versions.index(version) - 1].since if version in versions else None
    return since + timedelta(seconds=1) if since else None


def _jobs(case: Case, memory: Memory, version: Version) -> list[Job]:
    named = version.row.job if version.row else None
    if named:
        case.pool.need([named])
    jobs = [case.pool.get(named, "job"), *case.evidence.jobs_by_output.get(memory.id, ())]
    return list({job.id: job for job in jobs if isinstance(job, Job)}.values())


def _link(case: Case, memory: Memory, parent: Parent, basis: str, via: Record | None = None) -> Link:
    if isinstance(parent, Memory):
        parent = case.history.as_of(parent, memory.at or case.moment)
    share = case.matcher.share(case.text(memory), case.text(parent))
    return Link(parent, basis, share, None if via is memory else via, share)


def _infer(case: Case, origins: Origins) -> None:
    memory, written = origins.memory, origins.version.since
    inputs = {key: job for job in origins.jobs for key in job.inputs or ()}
    likely = set(memory.likely_sources or ())
    case.pool.need([*inputs, *likely])
    taken = [(each, job) for key, job in inputs.items() if isinstance(each := case.pool.get(key), Parent)]
    if taken:
        ranked = sorted((_link(case, memory, parent, "inferred", job) for parent, job in taken), key=_standing)
        only = len(inputs) == 1
        if only or ranked[0].share:
            first = ranked[0]
            origins.links[:0] = [
                Link(first.parent, "recorded" if only else "inferred", first.share, first.via, first.share)
            ]
            origins.links[1:1] = [link for link in ranked[1:3] if link.share >= max(SUPPORTED, 0.8 * first.share)]
            return
    recent = _recent(case, memory, written)
    hinted = [each for key in sorted(likely) if isinstance(each := case.pool.get(key), Message)]
    # The hints may be for another of the memory's texts.
    if len(case.history.versions(memory)) > 1 and written:
        hinted = [each for each in hinted if each.at is None or abs(each.at - written) < _JUST_BEFORE]
    ranked = _rank_messages(case, memory, written, recent, hinted)
    near = {message.id for message in hinted} | {
        message.id for message in recent if written and message.at and written - message.at < _SAME_SITTING
    }
    accepted = [link for link in ranked if link.share >= SUPPORTED or (link.share and link.parent.id in near)]
    # A far better match elsewhere outweighs a stray word in the latest thread.
    if accepted and accepted[0].share < SUPPORTED:
        accepted.sort(key=lambda link: link.share < _PLAINLY)
    if origins.version is not case.history.versions(memory)[0]:
        accepted = [link for link in accepted if _explains_rewrite(case, origins, link)]
    parents = _rank_memories(case, memory) if is_derived(memory) or not accepted else []
    if parents and (not accepted or parents[0].share > accepted[0].share):
        origins.links[:0] = parents[:1]
    elif accepted:
        origins.links[:0] = accepted[:1]
        origins.runners_up = accepted[1:3]
    else:
        just_before = [each for each in recent if written and each.at and written - each.at < _JUST_BEFORE]
        origins.unexplained = next((each for each in (*hinted, *just_before) if _has_matter(case, each)), None)


def _has_matter(case: Case, message: Message) -> bool:
    idle = case.matcher.lexicon.pleasantries
    return message.role != "assistant" and any(
        token.term not in idle for token in case.matcher.content(case.text(message))
    )


def _explains_rewrite(case: Case, origins: Origins, link: Link) -> bool:
    """Whether a message has something of what a rewrite added. The old text's source shares all the rest."""
    versions = case.history.versions(origins.memory)
    if origins.version not in versions:
        return True
    old = case.matcher.text(versions[versions.index(origins.version) - 1].text)
    added = [token for token in case.matcher.content(case.text(origins.memory)) if not old.whole.has(token)]
    return not added or agrees(case.text(link.parent)) or any(map(case.text(link.parent).whole.has, added))


def _standing(link: Link) -> tuple[float, bool]:
    return -link.share, getattr(link.parent, "role", None) == "assistant"


def _recent(case: Case, memory: Memory, written: datetime | None) -> list[Message]:
    """The thread that was going on, or had last ended, when the memory was written. Latest first."""
    if written is None:
        return []
    before = [each for each in case.evidence.messages_until(written, _RECENT) if compatible(each.scope, memory.scope)]
    if not before or not before[0].at or written - before[0].at > _LATEST_THREAD_REACH:
        return []
    last = before[0]
    if last.thread is not None:
        return [each for each in before if each.thread == last.thread]
    return [each for each in before if each.at and last.at and last.at - each.at < _SAME_SITTING]


def _rank_messages(
    case: Case, memory: Memory, written: datetime | None, recent: list[Message], hinted: list[Message]
) -> list[Link]:
    messages, matcher, text = case.evidence.messages, case.matcher, case.text(memory)
    query = matcher.weighted(text.tokens)
    close = {message.id for message in hinted or recent}

    def allowed(place: int) -> bool:
        return _in_time(case, messages[place], written) and compatible(messages[place].scope, memory.scope)

    listed = [messages[place] for place in matcher.messages.shortlist(query, _SHORTLIST, allowed)]
    links = []
    for message in {each.id: each for each in (*hinted, *recent, *listed)}.values():
        said = case.text(message)
        if not any(said.whole.has(token) for token, _ in query) and not agrees(said):
            continue
        following = [each for each in case.evidence.neighbours(message)[1] if not surely_before(written, each.at)]
        turn = Turn(
            text=said,
            before=case.turn_before(message),
            after=case.text(following[0]) if following else None,
            at=message.at,
            recent=message.id in close,
            author=message.author,
            role=message.role,
        )
        share, rank = support(matcher, text, turn)
        links.append(Link(message, "inferred", share, None, rank))
    # Of equals, the later message is the nearer to the write.
    links.sort(key=lambda link: (link.parent.at is not None, link.parent.at, link.parent.text), reverse=True)
    return sorted(links, key=lambda link: -round(link.rank, 9))


def _in_time(case: Case, message: Message, written: datetime | None) -> bool:
    """Whether a message can be a source. A reply from just after a write is more likely an echo of the memory."""
    if case.answer is not None and message.role == "assistant" and message.text == case.answer.text:
        return False
    slack = timedelta(0) if message.role == "assistant" else STAMP_SLACK
    return not surely_before((written or case.moment) + slack, message.at)


def _rank_memories(case: Case, memory: Memory) -> list[Link]:
    """Earlier memories of a lower layer that say what this one does."""
    memories = case.evidence.memories

    def allowed(place: int) -> bool:
        other = memories[place]
        lower = other.id != memory.id and other.layer != memory.layer and is_derived(memory)
        return lower and surely_before(other.at, memory.at) and compatible(other.scope, memory.scope)

    if not is_derived(memory):
        return []
    places = case.matcher.memories.shortlist(case.matcher.weighted(case.text(memory).tokens), _SHORTLIST, allowed)
    links = [_link(case, memory, memories[place], "inferred") for place in places]
    return sorted((link for link in links if link.share >= 2 * SUPPORTED), key=_standing)
