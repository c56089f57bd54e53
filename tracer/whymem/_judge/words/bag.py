"""Looking for a token among others, in any of its forms."""

from collections.abc import Iterable
from functools import cached_property

from whymem._judge.words.lexicon import ANY_VALUE, Lexicon
from whymem._judge.words.tokens import Kind, Token, same_value

NEAR = 0.8
"""How much another form of a word counts, against the word itself."""
_WORD, _NAME = Kind.WORD, Kind.NAME
_ABSENT = (0.0, None)


class Bag:
    """Some tokens, ready to be asked whether they hold another."""

    def __init__(self, tokens: list[Token], lexicon: Lexicon) -> None:
        self.tokens = tokens
        self.lexicon = lexicon
        self.by_term = {token.term: token for token in reversed(tokens)}
        self._keys_of = lexicon.match_keys
        self.keys = set[str]().union(*map(self._keys_of.__getitem__, self.by_term))
        """A token with none of these `MatchKeys` is not here."""

    @cached_property
    def values(self) -> list[Token]:
        tokens = self.tokens if ANY_VALUE in self.keys else ()
        return [token for token in tokens if token.is_value or token.term[0] == "#"]

    @cached_property
    def content(self) -> list[Token]:
        """Each term once, in order, without the light ones."""
        return [token for token in self.tokens if not token.light and self.by_term[token.term] is token]

    def find(self, token: Token) -> tuple[float, Token | None]:
        """How fully this token is here, from 0 to 1, and as which token."""
        term = token.term
        if term[0] == "#" or (token.kind is not _WORD and token.kind is not _NAME):
            for value in self.values:
                if same_value(token, value):
                    return 1.0, value
            return _ABSENT
        if same := self.by_term.get(term):
            return 1.0, same
        return _ABSENT if self.keys.isdisjoint(self._keys_of[term]) else self._other_form(token)

    def has(self, token: Token) -> bool:
        return not self.keys.isdisjoint(self._keys_of[token.term]) and self.find(token)[1] is not None

    def _other_form(self, token: Token) -> tuple[float, Token | None]:
        term, likings = token.term, self.lexicon.likings
        if term in likings and (liking := next((other for other in self.tokens if other.term in likings), None)):
            return NEAR, liking
        # A short word is not found in a mere part of it: "happy" does not say "unhappy".
        opening = "" if len(term) >= 8 else term[: 3 if term < "\u3000" else 2]
        for known, other in self.by_term.items():
            if (opening in known and akin(term, known)) and (
                self.lexicon.code != "en"
                or token.kind is other.kind is _WORD
                or (_WORD in (token.kind, other.kind) and min(len(term), len(known)) > 4)
                or (min(len(term), len(known)) > 5 and term[:6] == known[:6])
            ):
                return NEAR, other
        return _ABSENT


class Sought:
    """Some tokens, ready to be looked for in many bags."""

    def __init__(self, tokens: Iterable[Token], lexicon: Lexicon) -> None:
        self._keyed = [(token, lexicon.match_keys[token.term]) for token in tokens]

    def strengths(self, bag: Bag) -> list[float]:
        """How fully the bag has each token, as `Bag.find` gives it."""
        lacks, find = bag.keys.isdisjoint, bag.find
        return [0.0 if lacks(keys) else find(token)[0] for token, keys in self._keyed]


def akin(first: str, second: str) -> bool:
    """Whether two stems look like forms of one word, or one is part of the other's compound.

    Any two that are must share one of their `MatchKeys`.
    """
    short, long = (first, second) if len(first) <= len(second) else (second, first)
    if short >= "\u3000":
        return len(short) > 1 and (short in long or (short >= "\uac00" and short[:2] == long[:2]))
    if (size := len(short)) < 4 or short[0] in "#@" or long[0] in "#@":
        return False
    if long.startswith(short[: min(size, max(5, size - 2))]):
        return True
    if not long.endswith(short):
        return False
    return size > 4 or len(long) >= 9 if len(long) >= size + 4 else long == f"un{short}"
