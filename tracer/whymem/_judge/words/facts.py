"""How far does a text state a fact? Its detail and its topic are weighed apart."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from msgspec import Struct

from whymem._judge.words.bag import Bag
from whymem._judge.words.dates import implied_dates, is_date
from whymem._judge.words.denial import denies, forbids
from whymem._judge.words.detail import are_opposed, asked_detail, mere_subject, split_parts
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.people import about_a_third_party, about_another_author, authors_named
from whymem._judge.words.speech import admissions, agrees, asserted
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable
from whymem._judge.words.wording import crossed, name_runs, other_periods, word_before

STATED = 0.5
"""The share of a fact's detail from which a text states it."""
CLOSE = 0.15
"""Scores nearer than this to each other, or to the line, are a close call."""
ON_TOPIC = 0.3

# A word that no record uses is most likely the user's own wording.
_UNKNOWN_WORD = 0.4
_FROM_CONTEXT = 0.7
_OFF_TOPIC = 0.9
_SOMEONE_ELSE = 0.35
_OTHER_AUTHOR = 0.6
_TELLING = 3.0
_MOST_PARTS = 16
_ALREADY_STATED = 0.8
_SHORT_REPLY = 8
_RATE = re.compile(r"\d\S* (?:\w+ )?(?:a|an|per|each|1) (?:minute|hour|day|week|month|year)\b")
_IDENTIFIER = re.compile(r"[a-z][\w-]+(?:[./_@][a-z][\w-]+)+")
"""A host, a path or an address, which is the same only letter for letter."""


class Match(Struct, frozen=True):
    """How far one text states a fact."""

    detail: float = 0.0
    topic: float = 0.0
    score: float = 0.0
    """The detail, marked down where it says little by itself and the topic is missing."""
    words: tuple[str, ...] = ()
    """The text's words that support it."""
    missing: tuple[str, ...] = ()
    """The fact's words that the text lacks."""


class Fact:
    """The detail that a text adds to what was already given, and the topic that it belongs to."""

    def __init__(
        self,
        matcher: Matcher,
        text: Text,
        detail: Sequence[Token],
        topic: Sequence[Token],
        other: Text | None = None,
        subject: Token | None = None,
        *,
        opposed: bool = False,
    ) -> None:
        self.matcher, self.text, self._other, self._subject, self._topic_tokens = matcher, text, other, subject, topic
        self.opposed = opposed
        """Whether it denies the other text, or is denied by it."""
        self.detail = [(token, self._discounted(token, weight)) for token, weight in matcher.weighted(detail)]
        own = {token.term for token in detail}
        self.topic = matcher.weighted(token for token in topic if token.term not in own and not token.light)
        self.keys = [
            token for token, _ in self.detail if token.is_value or (matcher.is_name(token) and token is not subject)
        ]
        self._mentioned = Bag([*topic, *(other.tokens if other else ())], matcher.lexicon)
        self._people = authors_named(Bag([*topic, *detail], matcher.lexicon), matcher)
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
    ) -> "Fact":
        """What `text` (or these tokens of it) says that the question and the other text do not."""
        asked = question.tokens if question else []
        rest = list(other.tokens if other_tokens is None else other_tokens) if other else []
        opposed = bool(other and rest and not admissions(other) and are_opposed(text, other, matcher))
        detail = asked_detail(matcher, text, text.tokens if tokens is None else tokens, asked, rest, opposed=opposed)
        subject = mere_subject(text, detail, question, other, matcher)
        return cls(matcher, text, detail, [*text.tokens, *asked], other, subject, opposed=opposed)

    @cached_property
    def parts(self) -> list["Fact"]:
        """The fact part by part, or nothing if it has one part only. A lone plain word is no part."""
        groups = split_parts(self.text, [token for token, _ in self.detail])
        solid = [
            group
            for group in groups
            if sum(not token.light for token in group) > 1 or any(token in self.keys for token in group)
        ]
        return [
            Fact(self.matcher, self.text, group, self._topic_tokens, self._other, self._subject, opposed=self.opposed)
            for group in (solid[:_MOST_PARTS] if len(groups) > 1 else ())
        ]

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
    ) -> Match:
        """`before` is the turn that the text answers, and `background` shows only what it is about."""
        bag = text.stated
        if at and any(is_date(token) for token in self.keys):
            bag = Bag(bag.tokens + implied_dates(text, at), bag.lexicon)
        found = {token.term: self._find(token, text, bag) for token, _ in self.detail}
        supporting = sorted((token for _, token in found.values() if token), key=lambda token: token.start)
        accepted = before is not None and len(text.tokens) <= _SHORT_REPLY and agrees(text)
        if not self._total or not (supporting or accepted) or self._contradicted(text, supporting):
            return Match()
        strengths = {term: strength for term, (strength, _) in found.items()}
        for token, _ in self.detail if before else ():
            if before and not strengths[token.term] and (accepted or not token.is_key):
                strengths[token.term] = _FROM_CONTEXT * before.whole.find(token)[0]
        mass = sum(weight * strengths[token.term] for token, weight in self.detail)
        topic = self.topic_share([text, *background, *([before] if before else [])])
        detail = self._by_keys(mass / self._total, strengths, bag)
        if self._has_another(text, strengths, supporting):
            detail *= STATED
        if about_a_third_party(self.text, text, self._mentioned, self.matcher):
            detail *= _SOMEONE_ELSE
        if about_another_author(text, author, self._people, self.matcher):
            detail *= _OTHER_AUTHOR
        missing = surfaces(token for token, _ in self.detail if not strengths[token.term] and not token.light)
        score = detail
        if self.topic and (missing or self.matcher.share(text, self.text) < _ALREADY_STATED):
            # The less the matched words say by themselves, the more the text must share the topic.
            score *= 1 - _OFF_TOPIC * max(0.0, 1 - mass / _TELLING) * max(0.0, 1 - topic / ON_TOPIC)
        return Match(detail, topic, round(score, 6), surfaces(supporting), missing)

    def topic_share(self, texts: Sequence[Text]) -> float:
        total = sum(weight for _, weight in self.topic)
        held = sum(weight * max(text.whole.find(token)[0] for text in texts) for token, weight in self.topic)
        return held / total if total else 0.0

    def _discounted(self, token: Token, weight: float) -> float:
        if token is self._subject:
            return STATED
        if self.matcher.is_name(token):
            return weight * (1 if token.is_key else 2)
        decisive = token.is_value or token.term in self.matcher.lexicon.opposites
        return weight if decisive or self.matcher.knows(token) else weight * _UNKNOWN_WORD

    @cached_property
    def _is_rate(self) -> bool:
        return bool(_RATE.search(self.text.folded))

    @cached_property
    def _identifiers(self) -> list[str]:
        return _IDENTIFIER.findall(self.text.folded)

    @cached_property
    def _runs(self) -> dict[str, list[Token]]:
        return {token.term: run for run in name_runs(self.text) if len(run) > 1 for token in run}

    def _find(self, token: Token, text: Text, bag: Bag) -> tuple[float, Token | None]:
        """A word of a longer name counts only as a name, or beside the rest of it."""
        strength, found = bag.find(token)
        # Eight visits are not eight o'clock.
        if found and token.plural and not token.role and found.role in ("time", "day", "year"):
            return 0.0, None
        if found is None or token.term not in self._runs or found.kind is Kind.NAME or found.capital:
            return strength, found
        beside = Bag(text.tokens[max(0, found.place - 1) : found.place + 2], bag.lexicon)
        return (
            (strength, found)
            if any(beside.has(other) for other in self._runs[token.term] if other is not token)
            else (0.0, None)
        )

    def _by_keys(self, share: float, strengths: dict[str, float], bag: Bag) -> float:
        """Values and names decide: all of them nearly prove a fact, and another in their place refutes it."""
        lacking = [token for token in self.keys if not strengths[token.term]]
        if not lacking:
            return (1 + share) / 2 if self.keys else share
        spare = [value for value in bag.values if not self.text.whole.has(value)]
        replaced = any(comparable(token, value) for token in lacking if token.is_value for value in spare)
        values = [token for token in self.keys if token.is_value] or self.keys
        return share * STATED if replaced or all(token in lacking for token in values) else share

    def _has_another(self, text: Text, strengths: dict[str, float], supporting: list[Token]) -> bool:
        """Whether the text has something else in the fact's place: another host or month, or another last word."""
        if (
            (ours := self._identifiers)
            and (others := _IDENTIFIER.findall(text.folded))
            and not any(name in text.folded for name in ours)
            and not any(name in self.text.folded for name in others)
        ):
            return True
        months = [token for token in self.text.tokens if token.kind is Kind.MONTH]
        if months and any(token.role == "day" for token in supporting):
            return any(token.kind is Kind.MONTH for token in text.tokens) and not any(map(text.whole.has, months))
        last = self.text.tokens[-1]
        if self.keys or strengths.get(last.term) != 0 or last.light or not last.place or len(self.detail) > 3:
            return False
        lead = text.whole.by_term.get(self.text.tokens[last.place - 1].term)
        theirs = text.tokens[lead.place + 1 : lead.place + 2] if lead else []
        return any(
            not self.text.whole.has(token) and word_before(text, token) == word_before(self.text, last)
            for token in theirs
        )

    def _contradicted(self, text: Text, supporting: list[Token]) -> bool:
        """Whether all that the text has of the fact, it has the other way round."""
        if crossed(self.text, text) or (self._is_rate and other_periods(self.text, text)):
            return True
        ours = [token for token, _ in self.detail if text.whole.has(token) and not token.light]
        if (
            ours
            and all(_is_denied(token, self.text) for token in ours)
            and not text.is_negative_at(supporting, self.text)
        ):
            denied = [token for denial in self.text.denials for token in denial[:4]]
            return denies(self.text, text, self.matcher) or (
                self.opposed and 2 * sum(map(text.whole.has, denied)) > len(denied)
            )
        if self.opposed and text.denials and not text.is_negative_at(supporting, self.text):
            return not any(token.is_key for token in supporting)
        if denies(text, self.text, self.matcher) or (self.opposed and forbids(text, self.text)):
            return not any(token.is_value and not _is_denied(token, text) for token in supporting)
        return denies(self.text, text, self.matcher) and not any(
            token.is_key and not _is_denied(token, self.text) for token in ours
        )


def states_already(answer: Text, fact: Text, question: Text | None, matcher: Matcher) -> bool:
    """Whether an answer gives the very fact that it should have given, and every part of it."""
    wanted = Fact.of(matcher, fact, question=question)
    match = wanted.match(answer)
    spoken = Bag(asserted(answer, question), matcher.lexicon)
    keys = [token for token in wanted.keys if spoken.has(token)]
    if match.detail < _ALREADY_STATED or (admissions(answer) and (match.missing or not keys)):
        return False
    if any(name not in answer.folded for name in _IDENTIFIER.findall(fact.folded)):
        return False
    if forbids(fact, answer) or forbids(answer, fact) or (not keys and bool(fact.negations) != bool(answer.negations)):
        return False
    given = Bag([*fact.tokens, *(question.tokens if question else ())], matcher.lexicon)
    rival = [
        token for token in answer.tokens if token.is_key and token.term not in matcher.owners and not given.has(token)
    ]
    if not match.missing:
        return True
    return len(keys) == len(wanted.keys) > 0 and not rival and all(part.match(answer).words for part in wanted.parts)


def _is_denied(token: Token, text: Text) -> bool:
    return any(token is denied for denial in text.denials for denied in denial[:4])
