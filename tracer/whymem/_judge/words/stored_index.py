"""An `Index` whose first texts were analysed when a snapshot was taken. It answers the same, and reads few."""

import json
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property
from heapq import merge
from itertools import chain, takewhile
from typing import Any

from whymem._judge.words.index import Index, ends
from whymem._judge.words.lexicon import Lexicon
from whymem._judge.words.ranking import Holders, Ranking, best_first

ReadTable = Callable[[str], bytes]

_BISECT_COST = 24


def word_tables(texts: Sequence[str], lexicon: Lexicon) -> Iterator[tuple[str, bytes]]:
    """What `StoredIndex` reads, by name."""
    index = Index(texts, lexicon)
    holders: dict[str, list[list[int]]] = {}
    for written, places in index._by_word.items():
        for term in index._terms_of(written):
            holders.setdefault(term, []).append(places)
    terms = sorted(holders)
    for number, term in enumerate(terms):
        yield str(number), array("I", sorted(set(chain.from_iterable(holders[term])))).tobytes()
    ranks = array("I", bytes(4 * len(texts)))
    for rank, place in enumerate(index._in_order(list(range(len(texts))))):
        ranks[place] = rank
    yield "ranks", ranks.tobytes()
    yield "words", _encoded("\n".join(("", *index._by_word, "")))
    backward = sorted(term[::-1] for term in terms if term.isalpha())
    long = [place for place, _ in index._long()]
    for name, value in {"terms": terms, "backward": backward, "long": long, "openers": index.openers()}.items():
        yield name, json.dumps(value).encode()


class StoredIndex(Index):
    """The first `size` texts are in the tables. Any others are analysed here, as in any index."""

    def __init__(self, texts: Sequence[str], lexicon: Lexicon, size: int, table: ReadTable) -> None:
        super().__init__(texts, lexicon)
        self._size, self._table = size, table
        self._written: dict[str, bool] = {}

    def contains(self, part: str) -> bool:
        if all(_encoded(word) in self._words for word in part.split()):
            return part.split() == [part] or super().contains(part)
        # Not every word of a long text is listed.
        return any(part in text for _, text in chain(self._analysed(), self._long()))

    def openers(self) -> Counter[str]:
        return Counter[str](self._json("openers")) + super().openers()

    def _ranked(self, holders: Holders) -> Ranking:
        return best_first(holders)

    def _in_order(self, tied: list[int]) -> Iterable[int]:
        stored = sorted((place for place in tied if place < self._size), key=self._ranks.__getitem__)
        if len(stored) == len(tied):
            return stored
        others = sorted((place for place in tied if place >= self._size), key=self._tie_key)
        return merge(stored, others, key=self._tie_key)

    def _tie_key(self, place: int) -> tuple[int, str, int]:
        return len(text := self.texts[place]), text, place

    def _find(self, term: str) -> Set[int]:
        number, others = self._number(term), super()._find(term)
        places = array("I", b"" if number is None else self._table(str(number)))
        return _SortedPlaces(array("I", sorted(others.union(places))) if others else places)  # type: ignore[attr-defined]

    def _has_term(self, term: str) -> bool:
        return self._number(term) is not None or super()._has_term(term)

    def _has_word(self, written: str) -> bool:
        if written not in self._written:
            listed = written.split() == [written] and _encoded(f"\n{written}\n") in self._words
            self._written[written] = listed or super()._has_word(written)
        return self._written[written]

    def _with_end(self, end: str) -> Iterable[str]:
        if end.startswith(" "):
            found: Iterable[str] = (term[::-1] for term in _starting(self._backward, end[:0:-1]))
        else:
            found = filter(str.isalpha, _starting(self._terms, end))
        return chain((term for term in found if end in ends(term)), super()._with_end(end))

    def _analysed(self) -> Iterable[tuple[int, str]]:
        return ((place, self.texts[place]) for place in range(self._size, len(self.texts)))

    def _long(self) -> Iterable[tuple[int, str]]:
        return chain(((place, self.texts[place]) for place in self._json("long")), super()._long())

    def _number(self, term: str) -> int | None:
        number = bisect_left(self._terms, term)
        return number if self._terms[number : number + 1] == [term] else None

    @cached_property
    def _terms(self) -> list[str]:
        return list(self._json("terms"))

    @cached_property
    def _backward(self) -> list[str]:
        return list(self._json("backward"))

    @cached_property
    def _words(self) -> bytes:
        return self._table("words")

    @cached_property
    def _ranks(self) -> Sequence[int]:
        return array("I", self._table("ranks"))

    def _json(self, name: str) -> Any:
        return json.loads(self._table(name))


class _SortedPlaces(Set[int]):
    """Four bytes a place, where a set would take about a hundred."""

    def __init__(self, places: Sequence[int]) -> None:
        self._places = places

    @classmethod
    def _from_iterable(cls, places: Iterable[Any]) -> frozenset[Any]:
        return frozenset(places)

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[int]:
        return iter(self._places)

    def __contains__(self, place: Any) -> bool:
        at = bisect_left(self._places, place)
        return at < len(self._places) and self._places[at] == place

    def __and__(self, other: Set[Any]) -> Set[int]:
        if len(other) * _BISECT_COST < len(self):
            return frozenset(filter(self.__contains__, other))
        return (other if isinstance(other, set | frozenset) else set(other)).intersection(self._places)


def _starting(terms: list[str], start: str) -> Iterator[str]:
    following = map(terms.__getitem__, range(bisect_left(terms, start), len(terms)))
    return takewhile(lambda term: term.startswith(start), following)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
