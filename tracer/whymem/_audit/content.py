"""content: what the live memories say, set against each other and against the calendar."""

from collections import Counter
from datetime import timedelta

from whymem._audit.checker import Checker, counted
from whymem._audit.desk import Desk
from whymem._audit.model import Check
from whymem._audit.neighbours import Neighbour, Neighbours
from whymem._audit.quiet import could_disagree
from whymem._audit.skim import Skim, skim
from whymem._diagnose import wrong_source
from whymem._evidence.history import State
from whymem._evidence.identity import owner_of
from whymem._match.contrary import corrects, disagreement, says_the_same
from whymem._match.habits import opposite_habits
from whymem._match.tokens import Kind
from whymem._records import Memory, Message
from whymem._scopes import sees
from whymem._times import surely_before
from whymem._walk.case import Case
from whymem._walk.links import Origins
from whymem._walk.rivals import is_habit

_SOON = timedelta(days=7)
_COMPARED = 3
_NEARLY_THE_SAME = 0.8
_CLUSTER = 3
_CORRECTED = 4
# This many memories that differ in one slot are a list or a log, and no choice was ever due.
_SERIES = 8


class _Families:
    """Memories joined to an earlier one, by the first of their line."""

    def __init__(self) -> None:
        self.first: dict[str, str] = {}
        self.sizes: Counter[str] = Counter()

    def join(self, memory: Memory, earlier: Memory) -> None:
        first = self.first[memory.id] = self.first.setdefault(earlier.id, earlier.id)
        self.sizes[first] = max(self.sizes[first], 1) + 1

    def size(self, key: str) -> int:
        return self.sizes[self.first.get(key, key)]


class Content(Checker):
    name = "content"
    reads = ("memory",)

    def begin(self) -> None:
        """Start on another group."""
        self._neighbours, self._copies, self._rivals = Neighbours(), _Families(), _Families()
        self.old: dict[str, Memory] = {}
        """The group's memories whose fact was old when it was written."""

    def step(self, case: Case, origins: Origins, kept: Skim) -> None:
        """Set a live memory against the earlier ones."""
        memory = origins.memory
        self.count["live"] += 1
        if memory.expires_at and memory.expires_at - self.now <= _SOON:
            self.count["expiring"] += 1
        if wrong_source.old_when_written(case, origins):
            self.count["old"] += 1
            self.old[memory.id] = memory
        near = self._neighbours.add(memory, kept, _COMPARED)
        if near and _is_copy(case, memory, kept, near[0]):
            self._copies.join(memory, near[0].memory)
        if rival := next((each for each in near if self._contends(case, origins, kept, each)), None):
            self._rivals.join(memory, rival.memory)

    def _contends(self, case: Case, origins: Origins, kept: Skim, near: Neighbour) -> bool:
        memory, other, matcher = origins.memory, near.memory, case.matcher
        if memory.scope is not other.scope and not sees(owner_of(memory.scope), other.scope):
            return False
        habits = is_habit(memory) or is_habit(other)
        if not (habits or could_disagree(matcher.lexicon, near.skim, kept, changed=True)):
            return False
        changed = any("changes" in skim(link.parent.text, matcher.lexicon).cues for link in origins.current[:1])
        if not (habits or changed or could_disagree(matcher.lexicon, near.skim, kept, changed=False)):
            return False
        if self._rivals.size(other.id) >= _SERIES and len(kept.terms.keys() - near.skim.terms.keys()) == 1:
            return True
        older, newer = case.text(other), case.text(memory)
        return bool(
            (habits and opposite_habits(older, newer, matcher)) or disagreement(older, newer, matcher, changed=changed)
        )

    def contested(self, desk: Desk) -> list[Memory]:
        """The group's memories for which a rival or a correction is worth seeking. In a small store, all are."""
        found = desk.live
        if desk.held.is_large:
            rivals = self._rivals.first
            found = [each for each in found if rivals.get(each.id, each.id) != each.id] + self._corrected(desk)
        return [memory for memory in found if self._rivals.size(memory.id) < _SERIES]

    def _corrected(self, desk: Desk) -> list[Memory]:
        """The live memories that a later message, from which nothing was kept, may take back."""
        memories, live = desk.all.memories, desk.live_by_id
        sources = {source.id for key in live for source in desk.sources[key]}
        found: dict[str, Memory] = {}
        for message in desk.own(Message) if live else ():
            if message.role != "user" or message.id in sources:
                continue
            case = desk.case(message, message.text)
            if "changes" not in skim(message.text, case.matcher.lexicon).cues:
                continue
            said = case.text(message)
            for place in case.matcher.memories.shortlist(case.matcher.weighted(said.tokens), _CORRECTED):
                memory = live.get(memories[place].id)
                if memory and surely_before(memory.at, message.at) and corrects(case.text(memory), said, case.matcher):
                    found[memory.id] = memory
        return list(found.values())

    def visit(self, desk: Desk) -> None:
        sizes = [size for size in self._copies.sizes.values() if size >= _CLUSTER]
        self.count.update(clusters=len(sizes), clustered=sum(sizes))
        self.count["in_series"] += sum(size for size in self._rivals.sizes.values() if size >= _SERIES)
        self.count["expired"] += sum(state is State.EXPIRED for _, state in desk.memories)

    def finish(self) -> Check:
        count = self.count
        notes = {
            "clustered": f"in {counted(count['clusters'], 'cluster')} of near duplicates",
            "in_series": f"taken for lists, since {_SERIES} or more differ in one value",
            "old": "already old when written",
            "expiring": "expiring within 7 days",
        }
        return self.result(
            count["live"],
            f"{counted(count['live'], 'live memory')} compared",
            lacking="there is no live memory",
            figures={
                "duplicate_clusters": count["clusters"],
                "in_duplicate_clusters": count["clustered"],
                "in_series": count["in_series"],
                "old_when_written": count["old"],
                "expiring_in_7_days": count["expiring"],
                "expired": count["expired"],
            },
            notes=(f"{counted(count[name], 'memory')} {note}" for name, note in notes.items() if count[name]),
        )


def _is_copy(case: Case, memory: Memory, kept: Skim, near: Neighbour) -> bool:
    terms = near.skim.terms | kept.terms
    differing = near.skim.terms.keys() ^ kept.terms.keys()
    if near.share < _NEARLY_THE_SAME or any(terms[term] is not Kind.WORD for term in differing):
        return False
    if not differing and kept.cues == near.skim.cues:
        return True
    return says_the_same(case.text(near.memory), case.text(memory), case.matcher)
