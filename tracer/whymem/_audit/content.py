"""content: what the live memories say, set against each other and against the calendar."""

from collections import Counter
from datetime import timedelta

from whymem._audit.checker import Checker, counted
from whymem._audit.desk import Desk
from whymem._audit.model import Check
from whymem._audit.neighbours import Neighbours
from whymem._audit.quiet import mentions_change
from whymem._diagnose import wrong_source
from whymem._evidence.history import State
from whymem._evidence.identity import owner_of
from whymem._match.change import bygone
from whymem._match.contrary import corrects, disagreement, says_the_same
from whymem._match.habits import opposite_habits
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


class Content(Checker):
    name = "content"
    reads = ("memory",)

    def begin(self) -> None:
        """Start on another group."""
        self._neighbours = Neighbours()
        self._first_copy: dict[str, str] = {}
        self.old: dict[str, Memory] = {}
        """The group's memories whose fact was old when it was written."""

    def step(self, case: Case, origins: Origins) -> bool:
        """Set a live memory against the earlier ones, and say whether one of them may contradict it."""
        memory, matcher = origins.memory, case.matcher
        self.count["live"] += 1
        if memory.expires_at and memory.expires_at - self.now <= _SOON:
            self.count["expiring"] += 1
        if wrong_source.old_when_written(case, origins):
            self.count["old"] += 1
            self.old[memory.id] = memory
        text = case.text(memory)
        near = self._neighbours.add(memory, text, matcher, _COMPARED)
        if near and near[0][1] >= _NEARLY_THE_SAME and says_the_same(case.text(near[0][0]), text, matcher):
            self._first_copy[memory.id] = self._first_copy.get(near[0][0].id, near[0][0].id)
        habit = is_habit(memory)
        if not near or (not habit and bygone(text)):
            return False
        changed = any(mentions_change(case, link.parent.text) for link in origins.current[:1])
        return any(
            (habit and is_habit(other) and opposite_habits(case.text(other), text, matcher))
            or disagreement(case.text(other), text, matcher, changed=changed)
            for other, _ in near
            if sees(owner_of(memory.scope), other.scope) or sees(owner_of(other.scope), memory.scope)
        )

    def corrected(self, desk: Desk) -> list[Memory]:
        """The live memories that a later message, from which nothing was kept, may take back."""
        memories, live = desk.all.memories, desk.live_by_id
        sources = {source.id for key in live for source in desk.sources[key]}
        found: dict[str, Memory] = {}
        for message in desk.own(Message) if live else ():
            if message.role != "user" or message.id in sources:
                continue
            case = desk.case(message, message.text)
            if not mentions_change(case, message.text):
                continue
            said = case.text(message)
            for place in case.matcher.memories.shortlist(case.matcher.weighted(said.tokens), _CORRECTED):
                memory = live.get(memories[place].id)
                if memory and surely_before(memory.at, message.at) and corrects(case.text(memory), said, case.matcher):
                    found[memory.id] = memory
        return list(found.values())

    def visit(self, desk: Desk) -> None:
        sizes = [size + 1 for size in Counter(self._first_copy.values()).values() if size + 1 >= _CLUSTER]
        self.count.update(clusters=len(sizes), clustered=sum(sizes))
        self.count["expired"] += sum(state is State.EXPIRED for _, state in desk.memories)

    def finish(self) -> Check:
        count = self.count
        return self.result(
            count["live"],
            f"{counted(count['live'], 'live memory')} compared with their nearest",
            lacking="there is no live memory",
            figures={
                "duplicate_clusters": count["clusters"],
                "in_duplicate_clusters": count["clustered"],
                "old_when_written": count["old"],
                "expiring_in_7_days": count["expiring"],
                "expired": count["expired"],
            },
            notes=(
                f"{counted(count['clusters'], 'cluster')} of near duplicates, with {count['clustered']:,} memories"
                if count["clusters"]
                else None,
                f"already old when written: {counted(count['old'], 'memory')}" if count["old"] else None,
                f"expiring within 7 days: {counted(count['expiring'], 'memory')}" if count["expiring"] else None,
            ),
        )
