"""Two statements side by side: the few general signals from which words decide whether they can both be true."""

import re
from functools import cached_property
from itertools import pairwise, takewhile
from operator import attrgetter

from msgspec.structs import replace

from whymem._judge.words.change import adds_a_fact, former_values, is_past, marks_change, names_a_change
from whymem._judge.words.dates import is_date
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable, same_value
from whymem._judge.words.wording import (
    COPULAS,
    different_people,
    extra_words,
    name_runs,
    opposed,
    other_periods,
    qualifies,
    swapped,
    word_after,
    word_before,
)

_ADDRESS = r"\b([a-z][a-z0-9]*://)[^\s`'\")]*\w|(?<![\w/])([~.]?/)[\w.-]+/[^\s`'\")]*\w|(?<!\w)(#)[a-z][\w-]+"
_RANGE = re.compile(r"(?:between \D?[\d.,]+\w? and |\d\w? ?[-–] ?)\D?$")
_INDEFINITE = frozenset({"a", "an"})
_FEW = 2


class Comparison:
    """`ours` is always of the older text, and `theirs` of the newer."""

    def __init__(self, matcher: Matcher, older: Text, newer: Text, *, told_as_change: bool = False) -> None:
        """`told_as_change`: the newer text was made from a message that announced a change."""
        self.matcher, self.older, self.newer = matcher, older, newer
        self._told_as_change = told_as_change
        self.shared = [token for token in matcher.content(older) if _states(newer, token)]
        # In "name is Ana" a light word is all the subject there is.
        if not self.shared and all(token.is_key for token in matcher.content(older)):
            self.shared = [token for token in older.tokens if token.light and newer.whole.has(token)]

    @cached_property
    def ours(self) -> list[Token]:
        return _own(self.matcher, self.older, self.newer)

    @cached_property
    def theirs(self) -> list[Token]:
        own = _own(self.matcher, self.newer, self.older)
        return [token for token in own if not self.newer.clauses[token.clause].asks]

    @cached_property
    def subject(self) -> list[Token]:
        """The shared words that say what both are about."""
        return [token for token in self.shared if not token.is_value]

    @cached_property
    def overlap(self) -> float:
        """How much of the shorter text's subject the other has, from 0 to 1."""
        if not self.subject:
            return 0.0
        sizes = [sum(not token.is_value for token in own) + len(self.subject) for own in (self.ours, self.theirs)]
        return len(self.subject) / min(sizes)

    @cached_property
    def changed(self) -> bool:
        return (self._told_as_change or marks_change(self.newer)) and not adds_a_fact(self.newer)

    @cached_property
    def given_up(self) -> list[Token]:
        """The older text's own tokens that the newer says were left behind."""
        left = (token for token in former_values(self.newer) if not token.is_value or _states(self.older, token))
        return list(dict.fromkeys(found for token in left if (found := self.older.whole.find(token)[1])))

    @property
    def names_another_thing(self) -> bool:
        """Whether only a value ties the two, and the newer says what it is of: many things are at 7, or cost 900."""
        own = [token for token in self.theirs if not token.is_value]
        return not self.subject and len(own) > 1

    @property
    def loosely_tied(self) -> bool:
        """Whether the older says much of which the newer has nothing. Long sentences share a few words by chance."""
        if self.subject[:_FEW] == self.matcher.content(self.older)[:_FEW] or any(map(self._is_name, self.given_up)):
            return False
        return sum(not token.is_value for token in self.ours) > max(len(self.subject), _FEW) + _FEW

    @property
    def goes_on(self) -> bool:
        """Whether the newer is mostly about other things. Talk often is, but a memory has one matter."""
        return sum(not token.is_value for token in self.theirs) > len(self.subject) + 2 * _FEW

    @cached_property
    def slots(self) -> tuple[list[Token], list[Token]]:
        """What competes for one place: values of one kind, else opposites, else names, else the words in one gap."""
        ours = self.ours + self.given_up
        opposites = self.matcher.lexicon.opposites
        for may_fill, rivals in (
            (attrgetter("is_value"), _rival_values),
            (lambda one: one.term in opposites, lambda one, other: opposed(one, other, self.matcher)),
            (self._is_name, lambda _, other: self.matcher.is_name(other)),
        ):
            first = [one for one in filter(may_fill, ours) if any(rivals(one, other) for other in self.theirs)]
            first = [one for one in first if one not in self.opening] or first
            if first:
                return first, [other for other in self.theirs if any(rivals(one, other) for one in first)]
        in_one_gap = _is_one_run(self.ours) and _is_one_run(self.theirs) and self._same_gap(self.ours, self.theirs)
        return (self.ours, self.theirs) if in_one_gap else ([], [])

    @cached_property
    def rest(self) -> tuple[list[Token], list[Token]]:
        """What each has beside the subject and the slot."""
        first, second = self.slots
        first = first + self.opening if self.may_be_the_speaker else first
        return [one for one in self.ours if one not in first], [other for other in self.theirs if other not in second]

    @property
    def same_frame(self) -> bool:
        """Whether they are one sentence but for the slot."""
        return bool(self.subject and self.slots[0]) and sum(map(len, self.rest)) <= 1 and not self.narrowed

    @cached_property
    def narrowed(self) -> bool:
        """Whether one of them speaks of a special case: "garage rent", "for children"."""
        ours, theirs = self.rest
        return qualifies(self.older, ours, self.newer) or qualifies(self.newer, theirs, self.older)

    @cached_property
    def about_different_things(self) -> bool:
        """Whether something beside the slot tells them apart: another person, label, period, or word in one place."""
        older, newer, (first, second), (ours, theirs) = self.older, self.newer, self.slots, self.rest
        if different_people(older, newer, self.matcher) or _other_direction(older, newer):
            return True
        # In long sentences some shared word always has two different words before it.
        short = min(len(ours), len(theirs)) <= 2 and max(len(ours), len(theirs)) <= 4
        if (short and swapped(older, ours, newer, theirs)) or any(
            opposed(one, other, self.matcher) for one in ours for other in theirs
        ):
            return True
        # The subject of the one is a name that the other lacks: "Bo lives in York", "Tom's rent is 700".
        named = self._names_its_subject and not self.may_be_the_speaker
        if (named or _has_own_subject(self.matcher, newer, self.theirs, second)) and not names_a_change(newer):
            return True
        if first and first[0].is_value and other_periods(older, newer):
            return True
        return any(
            _is_label(older, one) and _is_label(newer, other)
            for one in first
            for other in second
            if comparable(one, other)
        )

    @cached_property
    def may_be_the_speaker(self) -> bool:
        """Whether the older names its subject, where the newer says "I", "we" or "the user"."""
        own = self.matcher.lexicon.first_person | self.matcher.lexicon.possessives
        unnamed = "user" in self.newer.whole.by_term or any(word in own for _, word in self.newer.small_words)
        return unnamed and self._names_its_subject

    @cached_property
    def _names_its_subject(self) -> bool:
        return _has_own_subject(self.matcher, self.older, self.ours, self.slots[0])

    @cached_property
    def opening(self) -> list[Token]:
        """The name that opens the older text, and says whose fact it is."""
        return next((run for run in name_runs(self.older) if not run[0].place), self.older.tokens[:1])

    @property
    def both_events(self) -> bool:
        """Two things can both have happened."""
        return is_past(self.older) and is_past(self.newer)

    @cached_property
    def room_for_many(self) -> bool:
        """Whether the grammar leaves room for both: a liking, one of several, or a habit on two days."""
        (first, second), older = self.slots, self.older
        likings = self.matcher.lexicon.likings
        if all(not likings.isdisjoint(text.whole.by_term) for text in (older, self.newer)) and not _defines(
            older, first
        ):
            return not (older.cues("preferences") and len(self.subject) > 1)
        if not first:
            return False
        before = older.tokens[first[0].place - 1] if first[0].place else None
        # As in "is afraid of", where a participle would name the one value: "is married to".
        adjective = before and word_before(older, before) in COPULAS and not before.surface.endswith("ed")
        if adjective and word_before(older, first[0]) in ("to", "of") and not first[0].is_value:
            return True
        if not first[0].place and not first[0].is_value:
            return not _defines(older, first)
        habit = first[0].kind is Kind.WEEKDAY and not _defines(older, first)
        return habit or all(_one_of_several(text, slot[0]) for text, slot in ((older, first), (self.newer, second)))

    @property
    def defines(self) -> bool:
        """Whether either gives the one value of something definite: "her manager is ..."."""
        return _defines(self.older, self.slots[0]) or _defines(self.newer, self.slots[1])

    @property
    def redefines(self) -> bool:
        """Whether both say "the same thing is ...", and go on with another value or name."""
        first, second = self.slots
        sides = (self.older, first, self.ours), (self.newer, second, self.theirs)
        return len(self.subject) > 1 and all(
            slot
            and slot[0].is_key
            and slot[0] is own[0]
            and word_before(text, slot[0]) in COPULAS
            and all(
                token.place < slot[0].place for token in text.tokens if token.term in {t.term for t in self.subject}
            )
            for text, slot, own in sides
        )

    @property
    def is_bare_move(self) -> bool:
        """Whether the older has only a verb in the present beside its slot, and the newer only a verb of change."""
        ours, theirs = self.rest
        stative = not is_past(self.older) and not any(word in COPULAS for _, word in self.older.small_words)
        named = all(token.capital for token in self.subject)
        dated = self.newer.cues("relative_times")
        others = [token for token in theirs if not is_date(token) and not any(a <= token.start < b for a, b in dated)]
        return stative and named and len(ours) == 1 and not others and names_a_change(self.newer)

    def _is_name(self, ours: Token) -> bool:
        """The newer text may show that the word which opens the older is a name."""
        theirs = self.newer.whole.by_term.get(ours.term)
        return self.matcher.is_name(ours) or bool(theirs and theirs.kind is Kind.NAME)

    def _same_gap(self, ours: list[Token], theirs: list[Token]) -> bool:
        def edges(text: Text, run: list[Token]) -> tuple[str | None, str | None]:
            before = [token.term for token in text.whole.content if token.place < run[0].place]
            after = [token.term for token in text.whole.content if token.place > run[-1].place]
            return before[-1] if before else None, after[0] if after else None

        same_link = word_before(self.older, ours[0]) == word_before(self.newer, theirs[0])
        return same_link and edges(self.older, ours) == edges(self.newer, theirs)


def counts_the_same(pairs: list[tuple[Token, Token]], newer: Text) -> bool:
    """Whether some new value could count what an old one does: "14 vans" is not changed by an "age of 21"."""
    return any(not ours.plural or theirs.noun or ours.noun in newer.whole.by_term for ours, theirs in pairs)


def may_both_hold(older: Text, ours: list[Token], newer: Text, theirs: list[Token]) -> bool:
    """Whether differing values need not compete: one lies within the other's range, or only dates its sentence."""
    sides = (older, ours, newer), (newer, theirs, older)
    return any(
        values and all(is_stamp(text, value) or _is_in_a_range(value, other) for value in values)
        for text, values, other in sides
    )


def is_stamp(text: Text, token: Token) -> bool:
    """Whether a date opens a text that goes on: "On 2 May the user ..."."""
    opening = list(takewhile(is_date, text.tokens))
    return token in opening and len(text.tokens) > len(opening) + _FEW


def _is_in_a_range(value: Token, text: Text) -> bool:
    if not (value.kind is Kind.NUMBER and value.term[0] == "#"):
        return False
    numbers = (token for token in text.whole.values if token.kind is Kind.NUMBER and token.term[0] == "#")
    return any(
        float(low.term[1:]) < float(value.term[1:]) < float(high.term[1:])
        for low, high in pairwise(numbers)
        if comparable(value, high) and _RANGE.search(text.folded[max(0, low.start - 9) : high.start])
    )


def _states(text: Text, token: Token) -> bool:
    """Whether a text has a word, or a value as the same kind of thing: 50 items are not 50%."""
    if not token.is_value:
        return text.stated.has(token)
    return any(
        same_value(token, value)
        and (token.role == value.role or not (token.noun or value.noun or "time" in (token.role, value.role)))
        for value in text.stated.values
    )


def _own(matcher: Matcher, text: Text, other: Text) -> list[Token]:
    """What only this text has. A URL, a path or a channel that the other lacks is one value."""
    own = extra_words(text, other, matcher)
    own += [
        token for token in matcher.content(text) if token.is_value and token not in own and not _states(other, token)
    ]
    for found in re.finditer(_ADDRESS, text.folded) if "/" in text.folded or "#" in text.folded else ():
        inner = [token for token in text.tokens if found.start() <= token.start < found.end()]
        if inner and found[0] not in other.folded:
            role = found[1] or found[2] or found[3]
            address = replace(inner[0], term=found[0], surface=found[0], kind=Kind.CODE, role=role, forms=())
            own = [*(token for token in own if token not in inner), address]
    return sorted(own, key=lambda token: token.place)


def _rival_values(one: Token, other: Token) -> bool:
    return one.is_value and comparable(one, other) and (one.kind is not Kind.CODE or one.role == other.role)


def _is_one_run(tokens: list[Token]) -> bool:
    return (
        0 < len(tokens) <= 3
        and not any(token.is_value for token in tokens)
        and tokens[-1].place - tokens[0].place == len(tokens) - 1
    )


def _defines(text: Text, slot: list[Token]) -> bool:
    if not slot or any(word in _INDEFINITE for _, word in text.small_words):
        return False
    if not slot[0].place:
        return word_after(text, slot[-1]) in COPULAS
    # "The meeting is on Monday" has a preposition between, and "her friend is called Mia" a word.
    copulas = [start for start, word in text.small_words if word in COPULAS and start < slot[0].start]
    direct = copulas and not any(
        copulas[-1] < token.start < slot[0].start and not token.is_value for token in text.tokens
    )
    return word_before(text, slot[0]) in COPULAS or bool(direct and slot[0].is_value)


def _has_own_subject(matcher: Matcher, text: Text, own: list[Token], slot: list[Token]) -> bool:
    subject = next((token for token in text.tokens if not token.light), None)
    if (
        subject not in own
        or not subject
        or not (subject.leads or text.folded.startswith("'s", subject.start + len(subject.surface)))
    ):
        return False
    return matcher.is_name(subject) and any(token is not subject and token.place > subject.place + 1 for token in slot)


def _one_of_several(text: Text, slot: Token) -> bool:
    """ "Has a dog called Rex" leaves room for another dog."""
    words = [word for start, word in text.small_words if start < slot.start]
    return not _INDEFINITE.isdisjoint(words) and ("has" in words or "have" in words)


def _is_label(text: Text, token: Token) -> bool:
    """Whether a value only says which one is meant: "room 4 has ...", "the 2024 bonus", "as of May"."""
    if not token.is_value:
        return False
    if is_date(token) and any(0 <= token.start - end < 12 for _, end in text.cues("stamps")):
        return True
    if (
        token.place + 1 == len(text.tokens)
        or token.role not in (None, "year")
        or token.kind not in (Kind.NUMBER, Kind.CODE)
    ):
        return False
    if word_after(text, token) in COPULAS:
        return token.place > 0 or token.kind is Kind.CODE
    return (
        not word_before(text, token)
        and not token.plural
        and (token.place == 1 or (token.kind is Kind.CODE and token.place <= 2))
    )


def _other_direction(first: Text, second: Text) -> bool:
    ours, theirs = ({text.folded[start:end] for start, end in text.cues("directions")} for text in (first, second))
    return bool(ours - theirs) and bool(theirs - ours) and not marks_change(second)
