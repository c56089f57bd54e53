"""One text, read closely: its terms and values, and what it denies, doubts or merely asks."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import Any

from whymem._judge.words.bag import Bag
from whymem._judge.words.lexicon import Lexicon, fold
from whymem._judge.words.numbers import in_digits
from whymem._judge.words.phrases import Phrases, words_of
from whymem._judge.words.tokenize import tokenize
from whymem._judge.words.tokens import Token

MOST_TEXTS_KEPT = 1 << 13
"""By caches that outlive a slice. The `Matcher` of an audit also keeps those of its own."""
_NOWHERE: list[tuple[int, int]] = []


class Text:
    """The analysed form of a string. Get one from `read_text`, which remembers them."""

    def __init__(self, source: str, lexicon: Lexicon) -> None:
        self.source = source
        self.lexicon = lexicon
        tokenized = tokenize(source, lexicon)
        self.folded = tokenized.folded
        self.tokens = tokenized.tokens
        self.clauses = tokenized.clauses
        self.small_words = tokenized.small_words
        self.whole = Bag(self.tokens, lexicon)
        self.asks = any(clause.asks for clause in self.clauses)
        self.stated = self.whole
        """What the text says, leaving out what it only asks."""
        if self.asks:
            self.stated = Bag([token for token in self.tokens if not self.clauses[token.clause].asks], lexicon)
        self.words = words_of(self.folded)
        self._cues: dict[str, list[tuple[int, int]]] = {}
        self.memo: dict[object, Any] = {}

    def cues(self, name: str) -> list[tuple[int, int]]:
        """Where the phrases of one of the language's lists occur."""
        found = self._cues.get(name)
        if found is None:
            found = self._cues[name] = phrases(self.lexicon, name).spans(self.folded, self.words) or _NOWHERE
        return found

    def clause_at(self, position: int) -> int:
        return bisect_right(self.clauses, position, key=lambda clause: clause.start) - 1

    def clauses_with(self, name: str) -> set[int]:
        return {self.clause_at(start) for start, _ in self.cues(name)}

    @cached_property
    def negations(self) -> dict[int, list[tuple[int, int]]]:
        """The cues of denial in each clause."""
        if not (self.cues("negations") or self.cues("refusals")):
            return {}
        found = sorted(self.cues("negations") + [span for span in self.cues("refusals") if not self._is_noun(*span)])
        harmless = self.cues("not_negations")
        by_clause: dict[int, list[tuple[int, int]]] = {}
        for start, end in found:
            numbered = self.folded.startswith("no. ", start) and self.folded[end + 2 : end + 3].isdigit()
            if not numbered and not any(first < end and start < last for first, last in harmless):
                by_clause.setdefault(self.clause_at(start), []).append((start, end))
        return by_clause

    @cached_property
    def denials(self) -> list[list[Token]]:
        """The tokens that each plainly negative clause denies."""
        conditional = self.clauses_with("exceptions") if self.negations else set()
        return [denial for denial in self.denied if denial[0].clause not in conditional]

    def denials_against(self, other: "Text") -> list[list[Token]]:
        """Also "not before noon", where the other text says "before" too."""
        if len(self.denied) == len(self.denials):
            return self.denials
        theirs = {other.folded[start:end] for start, end in other.cues("exceptions")}
        unlike = {
            self.clause_at(start) for start, end in self.cues("exceptions") if self.folded[start:end] not in theirs
        }
        return [denial for denial in self.denied if denial[0].clause not in unlike]

    @cached_property
    def denied(self) -> list[list[Token]]:
        denials = []
        for number, cues in self.negations.items():
            # English negations cancel in pairs. Elsewhere they agree, unless one is "without" or a repeat.
            twice = len(cues) % 2 == 0 and (self.lexicon.code in ("en", "de", "nl", "zh") or self._cancel(cues))
            if twice or self.clauses[number].asks:
                continue
            clause = [
                token
                for token in self.tokens
                if token.clause == number and not any(start <= token.start < end for start, end in cues)
            ]
            after = [token for token in clause if token.start >= cues[0][1] and not token.light]
            whole = self.lexicon.language.late_negation or not after
            if denied := [token for token in clause if not token.light] if whole else after:
                denials.append(denied)
        return denials

    def is_negative_at(self, tokens: Iterable[Token], other: "Text | None" = None) -> bool:
        """Whether anything in these tokens' clauses could stand for a denial, apart from what `other` says too."""
        clauses = {token.clause for token in tokens}
        aversions = [
            self.clause_at(start)
            for start, end in self.cues("aversions")
            if other is None or self.folded[start:end] not in other.folded
        ]
        return not clauses.isdisjoint(self.negations) or not clauses.isdisjoint(aversions)

    def _is_noun(self, start: int, end: int) -> bool:
        """As in "the bus stop" and "skips are supplied by"."""
        before = self.folded[max(0, start - 4) : start].split()[-1:]
        return before in (["a"], ["the"], ["own"]) or self.folded.startswith((" is ", " are "), end)

    def _cancel(self, cues: list[tuple[int, int]]) -> bool:
        words = [self.folded[start:end] for start, end in cues]
        return words[0] == words[1] != "ni" or any(word in ("sin", "sans", "sem", "senza", "без") for word in words)


@cache
def phrases(lexicon: Lexicon, name: str) -> Phrases:
    """One of the language's lists of cues."""
    # Texts are searched after their numbers have become digits, and so "one day" must be too.
    entries = in_digits(" | ".join(lexicon.words(name)).replace("_", " "), lexicon)
    return Phrases(filter(None, fold(entries).split(" | ")), spaced=lexicon.spaced)


@lru_cache(maxsize=MOST_TEXTS_KEPT)
def read_text(source: str, lexicon: Lexicon) -> Text:
    return Text(source, lexicon)
