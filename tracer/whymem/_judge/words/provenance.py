"""Which message did a memory come from?"""

import math
from collections.abc import Callable, Sequence
from heapq import nlargest
from itertools import repeat

from msgspec import Struct
from msgspec.structs import replace

from whymem._judge.questions import Passage
from whymem._judge.words.bag import Bag
from whymem._judge.words.dates import implied_dates, is_date
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.speech import agrees, refuses
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import comparable

SUPPORTED = 0.2
"""The share of a memory from which a message speaks of its matter, whenever it was sent."""
_MOST = 0.5
_PLAINLY = 0.6
_NEARLY_ALL = 0.8
_MOST_SIBLINGS = 30
_LISTED = 3
_CLOSE = 0.075
# Of a memory that cites more than this many records, only the likeliest are read closely.
_CLOSELY_READ = 100


class Weights(Struct):
    """What counts for a message, beside how many of the memory's words it has."""

    recent: float = 0.6
    """It is in the thread that had last ended when the memory was written."""
    speaker: float = 0.3
    """Its author is the one whom the memory names first."""
    before: float = 0.4
    after: float = 0.25
    """The worth of a word that only the turn before it, or after it, has."""
    asked: float = 0.65
    """The worth of a word that it only asks about."""
    opening: float = 0.8
    """The extra worth of a memory's first words, which say what it is about. The rest often elaborates."""
    phrasing: float = 0.4
    """The worth of the small words, which show that it is put in the same way."""
    taken: float = 0.2
    """What it loses by being the source of another memory from the same write."""
    length: float = 0.05
    not_own_words: float = 0.15


WEIGHTS = Weights()


class Nearby(Struct, frozen=True, kw_only=True):
    """A message, and how near in time it is to a memory's write."""

    passage: Passage
    last_thread: bool = False
    """It is in the thread that was going on, or had last ended."""
    same_sitting: bool = False
    after_write: bool = False
    """It is stamped just after the write, as some stores do with the messages of the same call."""


class Support(Struct, frozen=True):
    """How far one text says another."""

    index: int
    words: tuple[str, ...] = ()
    some: bool = False
    """It speaks of the matter."""
    most: bool = False
    """It has most of the other's words."""
    close: bool = False
    """Of a second choice: it was a close call."""


def closest(matcher: Matcher, text: str, others: Sequence[str]) -> list[Support]:
    ours, read = matcher.text(text), set(range(len(others)))
    if len(others) > _CLOSELY_READ:
        stems = [token.surface.lower()[:5] for token in matcher.content(ours)[:30]]
        read = set(nlargest(_CLOSELY_READ, read, key=lambda i: (sum(s in others[i].lower() for s in stems), others[i])))
    shares = [matcher.share(ours, matcher.text(other)) if index in read else 0.0 for index, other in enumerate(others)]
    order = sorted(range(len(others)), key=lambda index: -shares[index])
    return [_support(matcher, ours, index, others[index], shares[index]) for index in order]


def _support(matcher: Matcher, memory: Text, index: int, source: str, share: float) -> Support:
    words = matcher.shared_words(memory, matcher.text(source)) if share else ()
    return Support(index, words, some=share >= SUPPORTED, most=share >= _MOST)


def likeliest_sources(
    matcher: Matcher,
    memory: Passage,
    turns: Sequence[Nearby],
    siblings: Callable[[], Sequence[str]],
    previous: str | None,
) -> list[Support]:
    text = matcher.text(memory.text)
    scores = _scores(matcher, text, turns)
    ranked = _among_siblings(matcher, scores, turns, siblings)

    def accepted(index: int) -> bool:
        turn, share = turns[index], scores[index][0]
        if turn.after_write and (share < _NEARLY_ALL or matcher.text(turn.passage.text).asks):
            return False
        if previous is not None and not explains_rewrite(matcher, text, matcher.text(previous), turn.passage):
            return False
        if turn.same_sitting:
            return share > 0
        return share >= SUPPORTED and not (memory.at and _only_names(matcher, text, turn.passage))

    ranked = list(filter(accepted, ranked))
    # A far better match elsewhere outweighs a stray word in the latest thread.
    if ranked and scores[ranked[0]][0] < SUPPORTED:
        ranked.sort(key=lambda index: scores[index][0] < _PLAINLY)
    passages = [turns[index].passage for index in ranked]
    ranked.sort(key=lambda index: _has_another_value(matcher, text, turns[index].passage, passages))
    listed = ranked[:_LISTED]
    return [
        replace(
            _support(matcher, text, index, turns[index].passage.text, scores[index][0]),
            close=scores[listed[0]][1] - scores[index][1] < _CLOSE,
        )
        for index in listed
    ]


def explains_rewrite(matcher: Matcher, memory: Text, previous: Text, turn: Passage) -> bool:
    """Whether a message has something of what a rewrite added. The old text's source shares all the rest."""
    added = [token for token in matcher.content(memory) if not previous.whole.has(token)]
    texts = [matcher.text(turn.text)]
    if turn.replies_to and agrees(texts[0]):
        texts.append(matcher.text(turn.replies_to.text))
    return not added or any(text.whole.has(token) for text in texts for token in added)


def _scores(matcher: Matcher, memory: Text, turns: Sequence[Nearby]) -> dict[int, tuple[float, float]]:
    """The share and the rank of each turn that bears on the memory at all, best first. Earlier turns win ties."""
    scale, scores = _Scale(matcher, memory), {}
    for index, turn in enumerate(turns):
        said = matcher.text(turn.passage.text)
        if any(scale.strengths(said.whole)) or (
            turn.passage.speaker != "assistant" and (agrees(said) or refuses(said))
        ):
            scores[index] = scale.weigh(turn)
    return dict(sorted(scores.items(), key=lambda item: -round(item[1][1], 9)))


def _among_siblings(
    matcher: Matcher,
    scores: dict[int, tuple[float, float]],
    turns: Sequence[Nearby],
    siblings: Callable[[], Sequence[str]],
) -> list[int]:
    """In a close call, the memories of one write are likelier to come from different messages than from one."""
    ranked = list(scores)
    close = [
        index
        for index, (share, rank) in scores.items()
        if rank > scores[ranked[0]][1] - WEIGHTS.taken
        and share >= SUPPORTED
        and turns[index].passage.speaker != "assistant"
    ]
    others = siblings() if len(close) > 1 and close[0] == ranked[0] else ()
    if not 0 < len(others) <= _MOST_SIBLINGS:
        return ranked
    taken = dict.fromkeys(close, 0.0)
    for sibling in others:
        ranks = {index: rank for index, (_, rank) in list(_scores(matcher, matcher.text(sibling), turns).items())[:4]}
        odds = {index: math.exp(10 * (rank - max(ranks.values()))) for index, rank in ranks.items()}
        for index in taken.keys() & odds.keys():
            taken[index] += odds[index] / sum(odds.values())
    close.sort(key=lambda index: -round(scores[index][1] - WEIGHTS.taken * min(1.0, taken[index]), 9))
    return close + [index for index in ranked if index not in taken]


def _has_another_value(matcher: Matcher, memory: Text, turn: Passage, others: list[Passage]) -> bool:
    """Whether a message has another value than the memory, where one on the same matter has the memory's own."""
    text = matcher.text(turn.text)
    holders = [matcher.text(other.text) for other in others if other.speaker != "assistant"]
    return any(
        any(comparable(value, token) for token in text.whole.values)
        and any(holder.stated.has(value) and not holder.negations for holder in holders)
        for value in memory.tokens
        if value.is_value and not text.whole.has(value)
    )


def _only_names(matcher: Matcher, memory: Text, turn: Passage) -> bool:
    """Whether a message has the memory's subject and nothing that the memory says of it."""
    rest = [token for token in matcher.content(memory) if not matcher.is_name(token)]
    texts = [matcher.text(passage.text) for passage in (turn, turn.replies_to) if passage]
    return len(rest) > 1 and not any(text.whole.has(token) for text in texts for token in rest)


class _Scale:
    """Weighs turns against one memory."""

    def __init__(self, matcher: Matcher, memory: Text) -> None:
        self._matcher, self._memory = matcher, memory
        weighed = matcher.weighed(memory)
        self._dated = any(is_date(token) for token, _ in weighed.pairs)
        self._weights, self._sought = weighed.weights, weighed.sought
        # Within one thread a word's rarity says little, so every word counts nearly alike.
        self._worths = [
            1 + WEIGHTS.opening * (1 - place / len(self._weights)) + 0.1 * weight
            for place, weight in enumerate(self._weights)
        ]
        self._small = {word for _, word in memory.small_words}
        self._strengths: dict[Bag, list[float]] = {}

    def strengths(self, bag: Bag) -> list[float]:
        """How fully a bag has each of the memory's words. A turn is read again beside each of its neighbours."""
        if bag not in self._strengths:
            self._strengths[bag] = self._sought.strengths(bag)
        return self._strengths[bag]

    def weigh(self, nearby: Nearby) -> tuple[float, float]:
        """How much of the memory the turn says, and how likely a source it is."""
        if not self._weights:
            return 0.0, 0.0
        matcher, turn, small = self._matcher, nearby.passage, self._small
        text = matcher.text(turn.text)
        stated = Bag(text.stated.tokens + implied_dates(text, turn.at), text.lexicon) if self._dated else text.stated
        before = matcher.text(replied.text) if (replied := turn.replies_to) else None
        was_asked = before is not None and before.asks
        replies = was_asked or (before is not None and agrees(text))
        # A bare yes or no says all that its question did.
        bare = was_asked and len(text.whole.content) <= 1 and (agrees(text) or refuses(text))
        borrowed = WEIGHTS.asked + 0.1 if bare else WEIGHTS.before
        said = counted = 0.0
        for weight, worth, own, asked, earlier, later in zip(
            self._weights,
            self._worths,
            self.strengths(stated),
            self.strengths(text.whole),
            self.strengths(before.whole) if before else repeat(0.0),
            self.strengths(matcher.text(turn.after[0].text).whole) if turn.after else repeat(0.0),
            strict=False,
        ):
            if own := own or WEIGHTS.asked * asked:
                said, counted = said + weight * own, counted + worth * own
            elif earlier or later:
                said += weight * (borrowed * earlier * replies)
                counted += worth * (borrowed * earlier + WEIGHTS.after * later)
        rank = counted / sum(self._worths) + WEIGHTS.recent * nearby.last_thread
        if turn.author:
            rank += WEIGHTS.speaker * _names_author(matcher, self._memory, turn.author)
        phrasing = len(small.intersection([word for _, word in text.small_words]))
        rank += WEIGHTS.phrasing * phrasing / (len(self._weights) + len(small))
        rank -= WEIGHTS.length * math.log(1 + len(text.tokens))
        return said / sum(self._weights), rank - WEIGHTS.not_own_words * (turn.speaker in ("assistant", "system"))


def _names_author(matcher: Matcher, memory: Text, author: str) -> bool:
    subject = next((token for token in memory.tokens if token.term in matcher.authors), None)
    return bool(subject and matcher.text(author).whole.has(subject))
