"""Finding the few texts worth reading closely among many."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property, lru_cache
from itertools import chain, islice
from operator import itemgetter

from whymem._judge.words.bag import NEAR, akin
from whymem._judge.words.lexicon import Lexicon, fold
from whymem._judge.words.ranking import Holders, Ranking, best_first, by_score
from whymem._judge.words.text import read_text
from whymem._judge.words.tokenize import LONGEST, tokenize
from whymem._judge.words.tokens import Token

_EDGES = "\"'.,;:!?()[]{}“”‘’«»¿¡"
# Up to this many texts are simply all read closely, which also catches values that span several words.
READ_ALL = 150
# A number in several words, or one in another unit, is not indexed under its value. Any number is a faint hint.
_ANY_NUMBER = "#"
_FAINT = 0.25
_MOST_WORDS_KEPT = 300_000
_ALWAYS_LISTED = 6
_FAR_BEHIND = 0.5
_MANY = 1000
_SEARCHES_KEPT = 128
_RARE = 60
_COMMONEST = 20
"""A word in one text of so many."""
_NUMBER = re.compile(r"\d+")
_LETTERS = re.compile(r"[A-Za-z](?<![0-9A-Za-z].)[A-Za-z]*+(?![0-9])")
_STRETCH = re.compile(r".{1,100000}\S*", re.DOTALL)

Query = tuple[tuple[Token, float], ...]


class Index:
    """Terms to the texts that hold them. Each distinct word is analysed once, however often it occurs.

    Ask it whatever concerns all the texts. Going through `texts` instead would read a snapshot's scope whole.
    """

    def __init__(self, texts: Sequence[str], lexicon: Lexicon) -> None:
        self.texts = texts
        self.lexicon = lexicon
        self.bounded = False
        """Whether a search of many texts scores only a fixed number, for work that makes one for each text."""
        self._places: dict[str, Set[int]] = {}
        self._related: dict[str, list[str]] = {}
        self._intersections: dict[tuple[int, int], Set[int]] = {}
        self._tied = 0
        self._searches: dict[Query, Ranking] = {}

    def places(self, term: str) -> Set[int]:
        """The texts that hold exactly this term."""
        if term not in self._places:
            self._places[term] = self._find(term)
        return self._places[term]

    def related(self, term: str) -> list[str]:
        """The other terms here that can stand for this one."""
        if term not in self._related:
            similar = {other for end in ends(term) for other in self._with_end(end)}
            kin = {other for other in similar if other != term and akin(term, other)}
            self._related[term] = sorted(kin)
        return self._related[term]

    def knows(self, token: Token) -> bool:
        """Whether any text holds this token in any form."""
        if token.is_value:
            return any(map(self.places, (token.term, *token.forms)))
        return self._has_term(token.term) or bool(self.related(token.term))

    def has_lowercase(self, token: Token) -> bool:
        """Whether this word occurs in lower case, so that a capital does not make it a name."""
        word = token.surface.lower()
        return any(self._has_word(word + mark) for mark in ("", ".", ",", "?", "!", "s"))

    def contains(self, part: str) -> bool:
        """Whether any text has these very characters in it."""
        return any(part in text for text in self.texts)

    def openers(self) -> Counter[str]:
        """How many texts open with each word."""
        if self.lexicon.code in ("zh", "ja"):
            return Counter(text[:2] for _, text in self._analysed())
        words = (text[:40].partition(" ")[0] for _, text in self._analysed())
        return Counter(word.removesuffix("'s").removesuffix("’s") for word in words)

    def shortlist(
        self, weighted: Iterable[tuple[Token, float]], limit: int, allowed: Callable[[int], bool] | None = None
    ) -> list[int]:
        """The texts that hold most of these tokens' weight, best first, without those far behind the first few."""
        listed: list[int] = []
        best = 0.0
        for score, places in self._ranking(tuple(weighted)):
            if len(listed) >= _ALWAYS_LISTED and score < _FAR_BEHIND * best:
                break
            tied = self._in_order(places) if len(places) > 1 else places
            best = best if listed else score
            room = limit if score >= _FAR_BEHIND * best else min(limit, _ALWAYS_LISTED)
            listed += islice(filter(allowed, tied) if allowed else tied, room - len(listed))
            if len(listed) >= limit:
                break
        return listed

    def nearest(self, weighted: list[tuple[Token, float]], allowed: Callable[[int], bool]) -> int | None:
        """The first of the shortlist. Where several of the tokens are rare, only texts that hold one are scored."""
        rare = [places for token, _ in weighted if len(places := self.places(token.term)) <= _RARE]
        if len(rare) < 2 or len(self.texts) <= _MANY:
            return next(iter(self.shortlist(weighted, 1, allowed)), None)
        holders = [(weight, [(1.0, self.places(token.term))]) for token, weight in weighted]
        groups = sorted(by_score(holders, set[int]().union(*rare)).items(), key=itemgetter(0), reverse=True)
        return next(filter(allowed, (place for _, tied in groups for place in self._in_order(tied))), None)

    def _ranking(self, weighted: Query) -> Ranking:
        # A search is often repeated soon with another filter.
        if (ranked := self._searches.get(weighted)) is None:
            if len(self._searches) >= (_SEARCHES_KEPT if self.bounded else 1):
                del self._searches[next(iter(self._searches))]
            holders = [(weight, list(self._holders(token))) for token, weight in weighted]
            ranked = self._searches[weighted] = self._ranked(holders)
        return ranked

    def _ranked(self, holders: Holders) -> Ranking:
        if (many := len(self.texts) > _MANY) and not self.bounded:
            return best_first(holders)
        likely = self._likely([found for _, found in holders]) if many else None
        return sorted(by_score(holders, likely).items(), key=itemgetter(0), reverse=True)

    def _likely(self, holders: list[list[tuple[float, Set[int]]]]) -> frozenset[int]:
        """Given the holders of each token, the texts that hold a rare one, or most of the common ones."""
        likely = set[int]().union(*[places for found in holders for _, places in found if len(places) <= _RARE])
        common = sorted([found[0][1] for found in holders if len(found[0][1]) > _RARE], key=len)
        # A text that lacks one of the tokens still has all of one half.
        for first, *others in filter(None, (common[::2], common[1::2], common)):
            for places in others:
                first = (self._in_both(first, places) or first) if len(first) > _RARE else first
            likely.update(islice(first, 2 * _RARE))
        return frozenset(likely)

    def _in_both(self, first: Set[int], second: Set[int]) -> Set[int]:
        """The commonest words meet in search after search. Sets so large are all kept, so their ids stay their own."""
        if len(first) * _COMMONEST < len(self.texts):
            return first & second
        if (key := (id(first), id(second))) not in self._intersections:
            self._intersections[key] = first & second
        return self._intersections[key]

    def _in_order(self, tied: list[int]) -> Iterable[int]:
        """Ties fall to the shorter text and then the alphabet. Only equal texts keep the order of the rows."""
        # Ranking all the texts once pays when as many have been sorted in ties.
        self._tied += len(tied)
        ranked = self._tied > len(self.texts)
        return sorted(tied, key=self._tie_ranks.__getitem__) if ranked else self._sorted(tied)

    def _sorted(self, places: Iterable[int]) -> list[int]:
        return sorted(sorted(sorted(places), key=self.texts.__getitem__), key=self._lengths.__getitem__)

    @cached_property
    def _tie_ranks(self) -> dict[int, int]:
        return {place: rank for rank, place in enumerate(self._sorted(range(len(self.texts))))}

    def _find(self, term: str) -> Set[int]:
        found = frozenset(chain.from_iterable(self._postings.get(term, ())))
        long = self._with_digits if term == _ANY_NUMBER or _NUMBER.search(term) else ()
        others = [place for place in long if place not in found and self._has_value(place, term)]
        return found.union(others) if others else found

    def _has_term(self, term: str) -> bool:
        return term in self._postings

    def _has_word(self, written: str) -> bool:
        return written in self._by_word

    def _with_end(self, end: str) -> Iterable[str]:
        return self._by_end.get(end, ())

    def _analysed(self) -> Iterable[tuple[int, str]]:
        """The texts that this object analyses itself, with their places."""
        return enumerate(self.texts)

    def _long(self) -> Iterable[tuple[int, str]]:
        return ((place, text) for place, text in self._analysed() if len(text) > LONGEST)

    def _holders(self, token: Token) -> Iterator[tuple[float, Set[int]]]:
        yield 1.0, self.places(token.term)
        for term in token.forms if token.is_value else self.related(token.term):
            yield NEAR, self.places(term)
        if token.term[0] == "#" and (len(self.texts) <= READ_ALL or not self.places(token.term)):
            yield _FAINT, self.places(_ANY_NUMBER)

    def _has_value(self, place: int, term: str) -> bool:
        """Whether a long text has this value. Only the words that have its digits are analysed."""
        if not (number := _NUMBER.search(term)):
            return term == _ANY_NUMBER
        # 19:00 may be written 7pm, and 2400 may be 2.4k.
        value = int(number[0][:12])
        first, *rest = list(str(value).rstrip("0") or "0")
        hours = f"|{value % 12 or 12}|{(value + 12) % 24}" if value <= 24 else ""
        words, end = self._with_digits[place], 0
        pattern = re.compile("[.,-]?".join((f"{first}(?<![1-9].)", *rest)) + hours)
        while found := pattern.search(words, end):
            end = words.index("\n", found.end())
            if term in self._terms_of(words[words.rfind("\n", 0, found.start()) + 1 : end]):
                return True
        return False

    @cached_property
    def _lengths(self) -> list[int]:
        return list(map(len, self.texts))

    @cached_property
    def _with_digits(self) -> dict[int, str]:
        """The words with a digit in each long text, one a line. A log or a table has too many to analyse them all."""
        return {place: words for place, text in self._long() if (words := _long_words(text)[1])}

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        by_word: dict[str, list[int]] = defaultdict(list)
        for place, text in self._analysed():
            for word in (text if len(text) <= LONGEST else _long_words(text)[0]).split():
                by_word[word].append(place)
        return by_word

    @cached_property
    def _postings(self) -> dict[str, list[list[int]]]:
        postings: dict[str, list[list[int]]] = defaultdict(list)
        long = None
        if len(self.texts) <= READ_ALL:
            for place, text in enumerate(self.texts):
                for term in _terms(read_text(text, self.lexicon).tokens):
                    postings[term].append([place])
            # That reads only the start of a long text, so its words are indexed one by one as well.
            long = {place for place, _ in self._long()}
            if not long:
                return dict(postings)
        for written, holders in self._by_word.items():
            places = holders if long is None else [place for place in holders if place in long]
            for term in self._terms_of(written) if places else ():
                postings[term].append(places)
        return dict(postings)

    def _terms_of(self, written: str) -> Iterable[str]:
        known, word = self.lexicon.terms_of_words, written.strip(_EDGES)
        if word not in known:
            if len(known) > _MOST_WORDS_KEPT:
                known.clear()
            known[word] = self._terms_of_word(word)
        return known[word]

    @cached_property
    def _by_end(self) -> dict[str, list[str]]:
        by_end: dict[str, list[str]] = defaultdict(list)
        for term in filter(str.isalpha, self._postings):
            for end in ends(term):
                by_end[end].append(term)
        return by_end

    def _terms_of_word(self, word: str) -> Iterable[str]:
        if word.isascii() and word.isdigit():
            return (f"#{word.lstrip('0') or 0}", _ANY_NUMBER)
        if word.isalpha() and word[0] < "\u0e00" and word[-1] < "\u0e00":
            folded = fold(word)
            if self.lexicon.is_plain(folded):
                return () if folded in self.lexicon.stop else (self.lexicon.term(folded),)
        # In a script without spaces, a whole document can be one word.
        parts = (word[start : start + LONGEST] for start in range(0, len(word), LONGEST // 2))
        return {term for part in parts for term in _terms(tokenize(f"a {part}", self.lexicon).tokens)}


@lru_cache(maxsize=256)
def _long_words(text: str) -> tuple[str, str]:
    """A long text's distinct words, one a line: those to index at once, and the ASCII ones with a digit."""
    # A list of every word of a huge text would take many times the text's memory.
    words = set(chain.from_iterable(found[0].split() for found in _STRETCH.finditer(text)))
    with_digits = set(filter(_NUMBER.search, filter(str.isascii, words)))
    lines = "\n".join((*with_digits, ""))
    return "\n".join((words - with_digits).union(_LETTERS.findall(lines))), lines


def ends(term: str) -> tuple[str, str]:
    """Kindred terms begin or end alike."""
    size = 4 if term < "\u3000" else 2
    return term[:size], f" {term[-size:]}"


def _terms(tokens: list[Token]) -> set[str]:
    terms = {term for token in tokens for term in (token.term, *token.forms)}
    return terms | {_ANY_NUMBER} if any(term[0] == "#" for term in terms) else terms
