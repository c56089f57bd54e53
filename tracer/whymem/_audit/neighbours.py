"""Finding the few earlier memories that could contradict or repeat a memory, at a fixed cost for each."""

from collections import Counter
from itertools import chain, pairwise

from whymem._match.matcher import Matcher
from whymem._match.text import Text
from whymem._records import Memory

_LATEST = 12
_WEIGHED = 10
_STEM = 5
_MOST_TERMS = 40


class Neighbours:
    """A neighbour shares rare words, recent words, or everything but one slot."""

    def __init__(self) -> None:
        self._memories: list[tuple[Memory, frozenset[str]]] = []
        self._by_term: dict[str, list[int]] = {}
        self._by_frame: dict[int, int] = {}

    def add(self, memory: Memory, text: Text, matcher: Matcher, most: int) -> list[tuple[Memory, float]]:
        """Remember a memory, and give the earlier ones most like it, each with the share of words in common."""
        synonyms = matcher.lexicon.synonyms
        terms: dict[str, bool] = {}
        for token in matcher.content(text)[:_MOST_TERMS]:
            term = min(token.term, *synonyms[token.term]) if synonyms.get(token.term) else token.term
            terms[term if token.is_key else term[:_STEM]] = token.is_value
        place, own = len(self._memories), frozenset(terms)
        postings = [self._by_term.setdefault(term, []) for term in terms]
        votes = Counter(chain.from_iterable([places[-_LATEST:] for places in postings]))
        candidates = set(votes if len(votes) <= _WEIGHED else sorted(votes, key=votes.__getitem__)[-_WEIGHED:])
        for frame in _frames(terms):
            candidates.add(self._by_frame.get(frame, place))
            self._by_frame[frame] = place
        for places in postings:
            if len(places) <= 2:
                candidates.update(places)
            places.append(place)
        candidates.discard(place)
        ranked = []
        for other in candidates:
            theirs = self._memories[other][1]
            shared = len(own & theirs)
            if shared and 3 * shared >= min(len(own), len(theirs)):
                ranked.append((2 * shared / (len(own) + len(theirs)), other))
        self._memories.append((memory, own))
        return [(self._memories[other][0], share) for share, other in sorted(ranked, reverse=True)[:most]]


def _frames(terms: dict[str, bool]) -> set[int]:
    """Hashes of the text whole, without its values, and without each word or two."""
    hashes = [hash(term) for term in terms]
    whole = sum(hashes)
    values = sum(each for each, is_value in zip(hashes, terms.values(), strict=True) if is_value)
    gaps = (0, values, *hashes, *(first + second for first, second in pairwise(hashes)))
    return {whole - gap for gap in gaps} - {0}
