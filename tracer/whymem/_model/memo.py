"""Remembering what was worked out from an object, for as long as that object is kept."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Protocol, TypeVar


class _HasMemo(Protocol):
    @property
    def memo(self) -> dict[object, Any]: ...


Owner = TypeVar("Owner", bound=_HasMemo)
Result = TypeVar("Result")


def memoized(work: Callable[[Owner], Result]) -> Callable[[Owner], Result]:
    """Keep a function's result in its argument's `memo`."""

    @wraps(work)
    def remembered(owner: Owner) -> Result:
        if work not in owner.memo:
            owner.memo[work] = work(owner)
        result: Result = owner.memo[work]
        return result

    return remembered
