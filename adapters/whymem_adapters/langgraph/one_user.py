"""Decoding one user's threads alone, and knowing when that is not enough."""

import re
import unicodedata
from functools import cached_property

from whymem.adapter import Gap, Scope, Selection, pointers
from whymem.adapter.sql import QueryError
from whymem_adapters.langgraph.checkpoints import Checkpoints
from whymem_adapters.langgraph.join import JoinedState
from whymem_adapters.langgraph.namespaces import ThreadAccess
from whymem_adapters.langgraph.store import Store

_LIKE_AN_ID = re.compile(r"\D*\d.*")


def same_user(first: str, second: str) -> bool:
    """But for letter case and spacing, since a trace also reads such second identities."""
    folded = ("".join(unicodedata.normalize("NFKC", name).casefold().split()) for name in (first, second))
    return len(set(folded)) == 1


class OneUser:
    """A user's threads and those that name no user, joined to the store."""

    def __init__(self, user: str, state: JoinedState, skipped: set[str]) -> None:
        self.user, self.state, self._skipped = user, state, skipped

    @classmethod
    def read(cls, store: Store | None, saver: Checkpoints, user: str) -> "OneUser | None":
        """None if there are no other threads, or if they may bear on this user's records."""
        try:
            threads = saver.outlines()
        except QueryError:
            return None
        owners = ((thread, ThreadAccess(thread.metadata, frozenset(), frozenset()).user) for thread in threads)
        if not (others := [thread for thread, owner in owners if owner and not same_user(owner, user)]):
            return None
        skipped = {thread.id for thread in others}
        state = JoinedState(store, saver, {thread.id for thread in threads} - skipped, others)
        one = cls(user, state, skipped)
        return (
            one if state.stands_alone and all(one._owns(state.namespaces.of(name)) for name in state.touched) else None
        )

    def serves(self, selection: Selection) -> bool:
        """Whether no skipped thread holds a selected record. Of unknown ids, only one with a digit is sought there."""
        if selection.kinds == frozenset({"entity"}):
            return True
        # Anyone's search may cite a memory. A failed write cites only its own thread.
        if not selection.narrows or selection.words or (selection.citing and selection.kinds != frozenset({"job"})):
            return False
        names = {*selection.ids, *selection.citing, *filter(None, [selection.prefix])} - self._names
        return (
            all(map(self._owns, selection.scopes))
            and self._skipped.isdisjoint(selection.threads)
            and self._are_nobody_elses(names)
        )

    def _owns(self, scope: Scope | None) -> bool:
        return not scope or same_user(scope.get("user", self.user), self.user)

    def _are_nobody_elses(self, names: set[str]) -> bool:
        keys = {name[mark.end() :] for name in names for mark in re.finditer("^|/", name)}
        try:
            rows = list(self.state.store.rows(keys=keys)) if self.state.store else []
        except QueryError:
            return False
        for row in rows:
            if isinstance(row, Gap):
                return False
            if self._owns(self.state.namespaces.of(row.prefix)):
                names = names - {row.key, f"{row.prefix}/{row.key}"}
            elif row.key in names or f"{row.prefix}/{row.key}" in names:
                return False
        # A turn's id may begin with its thread's, which is the only way for it to hold a space.
        return not any(
            _LIKE_AN_ID.match(name) if len(name.split()) == 1 else any(thread in name for thread in self._spaced)
            for name in names
        )

    @cached_property
    def _spaced(self) -> list[str]:
        return [thread for thread in self._skipped if len(thread.split()) > 1]

    @cached_property
    def _names(self) -> set[str]:
        """Every id that the decoded threads have or name."""
        records = (*self.state.records, *self.state.named.values())
        return {name for record in records for name in (record.id, *pointers(record))}
