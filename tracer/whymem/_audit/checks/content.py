"""content: duplicates, age and expiry of the live memories. Copies and conflicts are found as `chains` walks them."""

from collections import Counter
from datetime import timedelta

from whymem._audit.checks.base import Checker
from whymem._audit.context import GroupContext
from whymem._audit.model import Check
from whymem._engine.diagnose import wrong_source
from whymem._engine.evidence.history import State
from whymem._model.plurals import counted

_SOON = timedelta(days=7)
_CLUSTER = 3


class Content(Checker):
    name = "content"
    reads = ("memory",)

    def visit(self, context: GroupContext) -> None:
        first_copies: dict[str, str] = {}
        for memory in context.live.values():
            case = context.case(memory)
            self.count["live"] += 1
            self.count["ownerless"] += case.history.is_ownerless(memory)
            self.count["expiring"] += bool(memory.expires_at and memory.expires_at - self.now <= _SOON)
            self.count["old"] += bool(wrong_source.age_when_written(case, context.origins[memory.id]))
            copied = context.copied[memory.id]
            first_copies[memory.id] = first_copies[copied] if copied else memory.id
        sizes = [size for size in Counter(first_copies.values()).values() if size >= _CLUSTER]
        self.count.update(clusters=len(sizes), clustered=sum(sizes))
        self.count["expired"] += sum(state is State.EXPIRED for _, state in context.memories)

    def finish(self) -> Check:
        count = self.count
        notes = {
            "clustered": f"in {counted(count['clusters'], 'cluster')} of near duplicates",
            "old": "already old when written",
            "expiring": "expiring within 7 days",
        }
        ownerless = (
            f"conflicts cannot be judged for {counted(count['ownerless'], 'live memory')} of unknown owner; "
            "add the store that holds the memories themselves"
        )
        return self.result(
            count["live"],
            ownerless if count["ownerless"] else f"{counted(count['live'], 'live memory')} compared",
            decided=not count["ownerless"],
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
