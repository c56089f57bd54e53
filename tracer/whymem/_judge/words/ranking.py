"""Ordering texts by the weight of the tokens that they hold."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from itertools import count

Holders = list[tuple[float, list[tuple[float, Set[int]]]]]
"""Each token's weight, and the texts that hold each of its forms, with how much that form counts. Strongest first."""
Ranking = Iterable[tuple[float, list[int]]]
"""Each score with its texts, best first."""

_FIRST_ROUND = 512
"""How many texts a search scores before it looks whether that was enough."""


def by_score(holders: Holders, among: Set[int] | None) -> dict[float, list[int]]:
    """The texts that hold any of the tokens, or just those `among` some, by the weight that they hold."""
    scores: dict[int, float] = {}
    for weight, found in holders:
        seen: Set[int] = frozenset()
        for strength, holding in found:
            gain, places = weight * strength, holding if among is None else holding & among
            for place in places - seen if seen else places:
                scores[place] = scores.get(place, 0.0) + gain
            seen = seen | places if seen else places
    grouped: dict[float, list[int]] = defaultdict(list)
    for place, score in scores.items():
        grouped[score].append(place)
    return grouped


def best_first(holders: Holders) -> Ranking:
    """The scores of `by_score` in order, worked out only as far as they are read."""
    return _Remembered(_in_rounds(holders))


def _in_rounds(holders: Holders) -> Iterator[tuple[float, list[int]]]:
    """Scores the texts with the rarest tokens first, and those with commoner ones only when the reader goes on.

    A text that is not scored yet holds only tokens that are left, so their weight is the most that it can have. That
    limit is given too, with no texts, so that the reader can stop at it.
    """
    left = sorted(holders, key=_size, reverse=True)
    scored: set[int] = set()
    waiting: dict[float, list[int]] = {}
    while left:
        fresh: set[int] = set()
        room = max(_FIRST_ROUND, 2 * len(scored), _size(left[-1]))
        while left and (room := room - _size(left[-1])) >= 0:
            fresh.update(*(places for _, places in left.pop()[1]))
        fresh -= scored
        scored |= fresh
        for score, places in by_score(holders, fresh).items():
            waiting.setdefault(score, []).extend(places)
        # The margin is for rounding, since a score is summed in another order.
        limit = sum(weight for weight, _ in left) * (1 + 1e-9) if left else -math.inf
        for score in sorted((score for score in waiting if score > limit), reverse=True):
            yield score, waiting.pop(score)
        yield limit, []


def _size(token: tuple[float, list[tuple[float, Set[int]]]]) -> int:
    return sum(len(places) for _, places in token[1])


class _Remembered:
    """A ranking that is worked out only as far as it is read, and can be read again."""

    def __init__(self, groups: Iterator[tuple[float, list[int]]]) -> None:
        self._groups = groups
        self._read: list[tuple[float, list[int]]] = []

    def __iter__(self) -> Iterator[tuple[float, list[int]]]:
        for number in count():
            if number == len(self._read):
                if (group := next(self._groups, None)) is None:
                    return
                self._read.append(group)
            yield self._read[number]
