"""What the stores keep, and therefore what an absence proves."""

from collections.abc import Iterable
from datetime import datetime

from whymem._model.records import Coverage, Scope


class Coverages:
    """The coverage of several stores, read as one.

    Within a store (`origin.store`) the most specific scope decides, and the weakest claim among equals.
    Between stores the strongest does: one complete copy is enough.
    """

    def __init__(self, records: Iterable[Coverage]) -> None:
        self.records = list(records)

    def recorded(self, kind: str, scope: Scope | None = None) -> bool:
        """Whether any store keeps this kind at all."""
        return any(claim.recorded is not False for claims in self._claims(kind, scope) for claim in claims)

    def complete(self, kind: str, scope: Scope | None = None, at: datetime | None = None) -> bool:
        """Whether every such record from `at` onward is there. No time means all time."""
        return any(all(_covers(claim, at) for claim in claims) for claims in self._claims(kind, scope))

    def reasons(self, kind: str, scope: Scope | None = None) -> list[str]:
        """What the stores say of their limits. A store's call for another is left out once that has been given."""
        stores = self._claims(kind, scope)
        supplying = [claims for claims in stores if not any(map(_asks_for_a_store, claims))]
        limited = (claim for claims in supplying or stores for claim in claims if not _covers(claim, None))
        return list(dict.fromkeys(claim.reason for claim in limited if claim.reason))

    def since(self, kind: str, scope: Scope | None = None) -> datetime | None:
        """When complete coverage begins, where a store says so."""
        starts = [claim.since for claims in self._claims(kind, scope) for claim in claims if claim.since]
        return min(starts, default=None)

    def _claims(self, kind: str, scope: Scope | None) -> list[list[Coverage]]:
        by_store: dict[str | None, list[Coverage]] = {}
        for claim in self.records:
            if claim.of == kind and _applies(claim, scope):
                by_store.setdefault((claim.origin or {}).get("store"), []).append(claim)
        deciding = []
        for claims in by_store.values():
            keys = max(len(claim.scope or ()) for claim in claims)
            deciding.append([claim for claim in claims if not scope or len(claim.scope or ()) == keys])
        return deciding


def _asks_for_a_store(claim: Coverage) -> bool:
    return claim.recorded is False or bool(claim.needs_store)


def _applies(claim: Coverage, scope: Scope | None) -> bool:
    if not claim.scope:
        return True
    # A question about the whole store is limited by a hole in any scope, and helped by none.
    return claim.scope.items() <= scope.items() if scope else not _covers(claim, None)


def _covers(claim: Coverage, at: datetime | None) -> bool:
    if claim.recorded is False:
        return False
    if claim.since is not None:
        return at is not None and at >= claim.since
    return claim.complete is not False
