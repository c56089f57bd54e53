"""The matcher for one body of texts: it knows which words are rare there, and which are names."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice
from operator import mul

from msgspec import Struct

from whymem._judge.words.bag import Sought
from whymem._judge.words.index import Index
from whymem._judge.words.lexicon import Lexicon
from whymem._judge.words.text import Text, read_text
from whymem._judge.words.tokens import Kind, Token

_KEY_WEIGHT = 2.0
_LIGHT_WEIGHT = 0.25
_OPENING = 400
# Each takes about 5 kB.
_MOST_TEXTS = 150_000
_MOST_WEIGHED = 1000
_RARE = 0.7
_COMMON_ENDINGS = ("ing", "ed", "ly", "tion", "ment", "ness", "ful", "ive", "able", "s")


class Weighed(Struct, frozen=True):
    pairs: list[tuple[Token, float]]
    weights: list[float]
    total: float
    sought: Sought


class Matcher:
    def __init__(
        self,
        lexicon: Lexicon,
        memories: Index,
        messages: Index,
        *,
        owners: Iterable[str] = (),
        authors: Iterable[str] = (),
    ) -> None:
        self.lexicon = lexicon
        self.memories = memories
        self.messages = messages
        self._owners = list(owners)
        self._texts: dict[str, Text] = {}
        # Work that searches once for each text comes back to all of them many times, in no order.
        self._worth_keeping = set(
            islice(chain(memories.texts, messages.texts), _MOST_TEXTS) if memories.bounded else ()
        )
        self.authors = frozenset(token.term for name in authors for token in self.text(name).tokens[:1])
        self._rarity: dict[str, float] = {}
        self._subject_words: dict[str, tuple[Token, ...]] = {}
        self._words: dict[str, Token] = {}
        self._weighed: dict[Text, Weighed] = {}

    def text(self, source: str) -> Text:
        text = self._texts.get(source)
        if text is None:
            text = read_text(source, self.lexicon)
            if source in self._worth_keeping:
                self._texts[source] = text
        return text

    @cached_property
    def owners(self) -> frozenset[str]:
        """The names of the people whose memories these are. Nearly every text may carry or omit them."""
        named = {token.term for name in self._owners for token in self.text(name).tokens if not token.is_value}
        texts = self.memories.texts
        unspaced = self.lexicon.code in ("zh", "ja")
        for word, count in self.memories.openers().most_common(1):
            tokens = [
                token
                for token in self.text(word).tokens
                if unspaced or self.lexicon.code == "ko" or token.capital or token.kind is Kind.NAME
            ]
            # People do not say their own name, so one that opens many memories and no message is the user's.
            unsaid = count * 4 >= len(texts) and bool(self.messages.texts) and not self.messages.contains(word)
            if (unsaid and count > 1) or (count > 2 and count * 2 > len(texts)):
                named.update(token.term for token in tokens if unspaced or self._may_be_a_name(token))
        return frozenset(named | self.authors | {"user"})

    def _may_be_a_name(self, token: Token) -> bool:
        """Memories with no subject open with "Likes" or "Lives", which are no names."""
        return (
            not token.surface.endswith(_COMMON_ENDINGS)
            and not self.lexicon.is_common(token.term)
            and not self.messages.has_lowercase(token)
        )

    def content(self, text: Text) -> list[Token]:
        """The words that say what a text is about."""
        content: list[Token] | None = text.memo.get(owners := self.owners)
        if content is None:
            content = text.memo[owners] = [token for token in text.whole.content if token.term not in owners]
        return content

    def subject_words(self, source: str) -> tuple[Token, ...]:
        """The words that a text opens with, less names and values. Texts share them, so that all can be kept."""
        if source not in self._subject_words:
            words = (token for token in self.content(self.text(source[:_OPENING])) if not token.is_key)
            self._subject_words[source] = tuple(
                token if token.term[0] == "#" else self._words.setdefault(token.term, token) for token in words
            )
        return self._subject_words[source]

    def is_name(self, token: Token) -> bool:
        """Whether a token is a name, judging a capital at the start of a sentence by the other texts."""
        if token.kind is Kind.NAME:
            return True
        if not token.capital or self.lexicon.language.capital_nouns or self.lexicon.is_common(token.term):
            return False
        if token.surface.endswith(_COMMON_ENDINGS):
            return False
        if not self.knows(token):
            return token.leads
        return not (self.memories.has_lowercase(token) or self.messages.has_lowercase(token))

    def knows(self, token: Token) -> bool:
        return self.memories.knows(token) or self.messages.knows(token)

    def rarity(self, term: str) -> float:
        """Inverse document frequency, scaled so that a term in one text has 1."""
        if term not in self._rarity:
            total = len(self.memories.texts) + len(self.messages.texts) + 50
            count = len(self.memories.places(term)) + len(self.messages.places(term))
            self._rarity[term] = math.log(1 + total / max(count, 1)) / math.log(1 + total)
        return self._rarity[term]

    def is_rare(self, token: Token) -> bool:
        """Whether a word points to one matter by itself."""
        return self.rarity(token.term) >= _RARE

    def is_in_few_memories(self, token: Token) -> bool:
        """In no more than the older and the newer of a pair."""
        return len(self.memories.places(token.term)) <= 2

    def weight(self, token: Token) -> float:
        """How much a token says about which fact is meant."""
        if token.term in self.owners:
            return 0.0
        rarity = self._rarity.get(token.term) or self.rarity(token.term)
        if not token.is_key:
            return rarity * _LIGHT_WEIGHT if token.light else rarity
        return _KEY_WEIGHT * (max(rarity, 0.6) if token.is_value else rarity)

    def weighted(self, tokens: Iterable[Token]) -> list[tuple[Token, float]]:
        distinct = {token.term: token for token in tokens}
        weighted = [(token, weight) for token in distinct.values() if (weight := self.weight(token))]
        if all(token.light for token, _ in weighted):
            # In "Name is Ada" the owner's name is the fact.
            weighted += [
                (token, 1.0)
                for token in distinct.values()
                if token.term in self.owners and token.kind is Kind.NAME and token.term != "user"
            ]
        return weighted

    def weighed(self, text: Text) -> Weighed:
        """A whole text's `weighted` tokens. One text is compared with many, so the latest are kept."""
        found = self._weighed.get(text)
        if found is None:
            if len(self._weighed) > _MOST_WEIGHED:
                self._weighed.clear()
            pairs = self.weighted(text.tokens)
            weights = [weight for _, weight in pairs]
            found = Weighed(pairs, weights, sum(weights), Sought((token for token, _ in pairs), self.lexicon))
            self._weighed[text] = found
        return found

    def share(self, text: Text, within: Text) -> float:
        """How much of one text's weight another holds, from 0 to 1."""
        ours = self.weighed(text)
        return sum(map(mul, ours.weights, ours.sought.strengths(within.whole))) / ours.total if ours.total else 0.0

    def shared_words(self, text: Text, within: Text) -> tuple[str, ...]:
        """The words of `within` that support `text`."""
        found = (within.whole.find(token)[1] for token in self.content(text))
        return surfaces(sorted((token for token in found if token), key=lambda token: token.start))


def surfaces(tokens: Iterable[Token]) -> tuple[str, ...]:
    """Tokens as they were written, with neighbouring characters of an unspaced script joined again."""
    words: list[str] = []
    end = -1
    for token in tokens:
        if words and token.start == end and token.surface >= "\u3000":
            words[-1] += token.surface
        else:
            words.append(token.surface)
        end = token.start + len(token.surface)
    return tuple(dict.fromkeys(words))
