"""Does this text state that fact?"""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from whymem._match.contrary import denies
from whymem._match.dates import implied_dates, is_date
from whymem._match.matcher import Matcher, surfaces
from whymem._match.speech import agrees
from whymem._match.text import Bag, Text
from whymem._match.tokens import Kind, Token, comparable

STATED = 0.5
"""The share of a claim's detail from which a text states it."""
CLOSE = 0.15
"""Scores nearer than this to each other, or to the line, are a close call."""

# A word that no record uses is most likely the user's own wording.
_UNKNOWN_WORD = 0.4
_FROM_CONTEXT = 0.7
_OFF_TOPIC = 0.6
_OTHER_PERSON = 0.6


class Match(Struct, frozen=True):
    """How far one text states a claim."""

    score: float
    words: tuple[str, ...] = ()
    """The text's words that support it."""
    missing: tuple[str, ...] = ()
    """The claim's words that the text lacks."""
    topic: float = 0.0


NO_MATCH = Match(0.0)


class Claim:
    """The detail that a text adds to what was already given, and the topic that it belongs to."""

    def __init__(
        self, matcher: Matcher, text: Text, detail: Sequence[Token], topic: Sequence[Token], against: Text | None = None
    ) -> None:
        self.matcher = matcher
        self.text = text
        self.against = against
        """A text that this one denies. Where there is one, agreeing with it is not stating the claim."""
        self.detail = [(token, self._discounted(token, weight)) for token, weight in matcher.weighted(detail)]
        own = {token.term for token in detail}
        self.topic = matcher.weighted(token for token in topic if token.term not in own and not token.light)
        self.keys = [token for token, _ in self.detail if token.is_value or matcher.is_name(token)]
        self._topic_tokens = topic
        self._people = _people(Bag([*topic, *detail], matcher.lexicon), matcher)
        self._total = sum(weight for _, weight in self.detail)

    @classmethod
    def of(
        cls,
        matcher: Matcher,
        text: Text,
        *,
        tokens: Sequence[Token] | None = None,
        question: Text | None = None,
        other: Text | None = None,
        other_tokens: Sequence[Token] | None = None,
    ) -> "Claim":
        """What `text` (or these tokens of it) says that the question and the other text do not."""
        tokens = [
            token for token in (text.tokens if tokens is None else tokens) if token.term not in matcher.owners
        ] or list(text.tokens)
        asked = question.tokens if question else []
        rest = Bag(list(other.tokens if other_tokens is None else other_tokens) if other else [], matcher.lexicon)
        opposed = (
            other if other and rest.tokens and (denies(text, other, matcher) or denies(other, text, matcher)) else None
        )
        detail = tokens
        for given in (Bag([*asked, *rest.tokens], matcher.lexicon), rest, Bag(asked, matcher.lexicon)):
            fresh = [token for token in tokens if given.find(token)[0] < 1 and not _echoes(token, given)]
            if any(not token.light for token in fresh):
                detail = fresh
                break
            if opposed:
                break
        if opposed and not any(token.is_key for token in detail):
            detail = tokens
        return cls(matcher, text, detail, [*text.tokens, *asked], opposed)

    def parts(self) -> list["Claim"]:
        """The claim part by part, or nothing if it has one part only."""
        groups: dict[int, list[Token]] = {}
        for token, _ in self.detail:
            groups.setdefault(token.part, []).append(token)
        solid = [group for group in groups.values() if any(not token.light for token in group)]
        if len(solid) < 2:
            return []
        return [Claim(self.matcher, self.text, group, self._topic_tokens, self.against) for group in solid]

    @property
    def words(self) -> tuple[str, ...]:
        return surfaces(token for token, _ in self.detail if not token.light)

    def query(self) -> list[tuple[Token, float]]:
        """What to look up in an index: the detail, and the topic to break ties."""
        scale = 0.3 * self._total / max(sum(weight for _, weight in self.topic), self._total, 1e-9)
        return self.detail + [(token, weight * scale) for token, weight in self.topic]

    def match(
        self,
        text: Text,
        *,
        at: datetime | None = None,
        before: Text | None = None,
        background: Sequence[Text] = (),
        author: str | None = None,
        on_topic: bool = False,
    ) -> Match:
        """Score a text. `before` is the turn that it answers, and `background` shows only what it is about."""
        if not self._total:
            return NO_MATCH
        bag = text.stated
        if at and any(is_date(token) for token in self.keys):
            bag = Bag(bag.tokens + implied_dates(text, at), bag.lexicon)
        found = {token.term: bag.find(token) for token, _ in self.detail}
        supporting = [token for _, token in found.values() if token]
        accepted = before is not None and agrees(text)
        if not (supporting or accepted) or self._contradicted(text, supporting):
            return NO_MATCH
        strengths = {term: strength for term, (strength, _) in found.items()}
        if before is not None:
            for token, _ in self.detail:
                if not strengths[token.term] and (accepted or not token.is_key):
                    strengths[token.term] = _FROM_CONTEXT * before.whole.find(token)[0]
        score = sum(weight * strengths[token.term] for token, weight in self.detail) / self._total
        context = [text, *background, *([before] if before else [])]
        topic = self._topic_share(context)
        plain = any(strengths[token.term] and not token.light for token, _ in self.detail if token not in self.keys)
        score = self._by_keys(score, strengths, bag, anchored=bool(topic or plain or on_topic or not self.topic))
        if self.topic and not topic and not on_topic and not self._distinctive(strengths):
            score *= _OFF_TOPIC
        if self._about_someone_else(text, author):
            score *= _OTHER_PERSON
        missing = surfaces(token for token, _ in self.detail if not strengths[token.term] and not token.light)
        return Match(round(score, 6), surfaces(sorted(supporting, key=lambda token: token.start)), missing, topic)

    def _discounted(self, token: Token, weight: float) -> float:
        if self.matcher.is_name(token):
            return weight * (1 if token.is_key else 2)
        decisive = token.is_value or token.term in self.matcher.lexicon.contrasts
        return weight if decisive or self.matcher.knows(token) else weight * _UNKNOWN_WORD

    def _by_keys(self, score: float, strengths: dict[str, float], bag: Bag, *, anchored: bool) -> float:
        """Values and names decide: all of them nearly prove a claim, and another in their place refutes it."""
        if not self.keys:
            return score
        lacking = [token for token in self.keys if not strengths[token.term]]
        if not lacking:
            return (1 + score) / 2 if anchored else score
        spare = [value for value in bag.values if not self.text.whole.has(value)]
        replaced = any(comparable(token, value) for token in lacking if token.is_value for value in spare)
        values = [token for token in self.keys if token.is_value] or self.keys
        if replaced or all(token in lacking for token in values):
            return score * STATED
        return score

    def _distinctive(self, strengths: dict[str, float]) -> bool:
        matched = [token for token, _ in self.detail if strengths[token.term] and not token.light]
        return len(matched) > 1 or any(token.kind is Kind.CODE and len(token.term) > 2 for token in matched)

    def _topic_share(self, texts: Sequence[Text]) -> float:
        total = sum(weight for _, weight in self.topic)
        held = sum(weight * max(text.whole.find(token)[0] for text in texts) for token, weight in self.topic)
        return held / total if total else 0.0

    def _contradicted(self, text: Text, supporting: list[Token]) -> bool:
        if self.against is not None and bool(self.text.denials) and not text.is_negative_at(supporting):
            return not any(token.is_key for token in supporting)
        if denies(text, self.text, self.matcher):
            return not any(token.is_value and not _denied(token, text) for token in supporting)
        return denies(self.text, text, self.matcher) and not any(token.is_value for token in supporting)

    def _about_someone_else(self, text: Text, author: str | None) -> bool:
        people = _people(text.whole, self.matcher)
        if author is not None:
            people = {token.term for token in self.matcher.text(author).tokens[:1]} & self.matcher.authors
        return bool(people and self._people) and people.isdisjoint(self._people)


def _people(bag: Bag, matcher: Matcher) -> set[str]:
    return matcher.authors & bag.by_term.keys() if len(matcher.authors) > 1 else set()  # type: ignore[return-value]


def _echoes(token: Token, given: Bag) -> bool:
    """Whether a plain word only repeats a given one in other words."""
    return not token.is_key and given.has(token) and token.term not in given.lexicon.contrasts


def _denied(token: Token, text: Text) -> bool:
    return any(token is denied for denial in text.denials for denied in denial[:3])
