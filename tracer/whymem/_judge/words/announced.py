"""A change that is told in other words than the memory's, and which memory it is about.

People name what is over, give the new value, and leave the rest unsaid. They do so in their own words, which the
memory's source has and the memory may not.
"""

from collections.abc import Iterator
from functools import cached_property

from whymem._judge.questions import Passage, Reading, Says
from whymem._judge.words.change import adds_a_fact, former_values, is_past, is_target, marks_change, names_a_change
from whymem._judge.words.compare import Comparison, counts_the_same
from whymem._judge.words.dates import is_date
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.sentences import SHORT, made_from, matters, sentences
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable
from whymem._judge.words.wording import COPULAS, different_people, name_runs, word_before

_BY_MEANS_OF = frozenset({"with", "through", "by", "via", "from"})
_OTHERS = 4
_SIZEABLE = 20
_FEW_MEMORIES = 40


def read_announced(matcher: Matcher, older: Passage, newer: Passage) -> Iterator[Reading]:
    old, new = matcher.text(older.text), matcher.text(newer.text)
    if older.at == newer.at or max(len(old.tokens), len(new.tokens)) > SHORT or is_past(old):
        return
    if newer.is_memory and adds_a_fact(new):
        return
    told = [made_from(matcher, newer) or new] if newer.is_memory else map(matcher.text, matters(matcher, newer.text))
    for text in told:
        if not text.cues("hedges"):
            news = _News(matcher, older, newer, text)
            yield from filter(None, [news.ends_a_key()])
            if not different_people(old, new, matcher):
                yield from filter(None, (*news.new_values(), news.new_name(), news.on_its_subject()))


class _News:
    """One matter of a later message, beside an older memory."""

    def __init__(self, matcher: Matcher, older: Passage, newer: Passage, told: Text) -> None:
        self.matcher, self.older, self.newer, self.told = matcher, older, newer, told
        self.stored = matcher.text(newer.text) if newer.is_memory else None
        """The memory that was made from it."""
        self.old, self.new = matcher.text(older.text), self.stored or told
        self.announced = _announces(told) or _announces(self.new)

    @cached_property
    def tied(self) -> list[Token]:
        """The words of the subject that the memory or its source has too."""
        source = made_from(self.matcher, self.older) or self.old
        words = (token for token in self.matcher.content(self.told) if not token.is_value)
        return [token for token in words if token.term in self.old.whole.by_term or token.term in source.whole.by_term]

    @cached_property
    def is_elsewhere(self) -> bool:
        return fits_another(self.matcher, self.older, self.newer, self.told)

    def ends_a_key(self) -> Reading | None:
        """It says that the memory's value is over, or speaks of a name that the memory has and gives another."""
        matcher, told = self.matcher, self.told
        endings = {told.clause_at(start) for start, _ in _endings(told)}
        ended = [
            value
            for value in told.stated.values
            if _is_measure(value)
            and self.old.whole.has(value)
            and any(
                told.folded[end : value.start].strip() in ("", "the") for _, end in _endings(told) if end <= value.start
            )
        ]
        if ended and self.tied and not (self.stored and self.stored.whole.has(ended[0])) and not self.is_elsewhere:
            return Reading(
                Says.YES,
                (told.folded[told.clauses[ended[0].clause].start : told.clauses[ended[0].clause].end].strip(" ,."),),
                surfaces(ended),
            )
        names = (token for token in matcher.content(self.old) if _is_own_name(matcher, self.old, token))
        # A name that the newer memory keeps is its subject.
        names = (name for name in names if not (self.stored and self.stored.whole.has(name)))
        named = [found for name in names if (found := told.stated.by_term.get(name.term))]
        clauses = {token.clause for token in named}
        if not named or clauses & told.clauses_with("unchanged"):
            return None
        others = [
            token
            for token in matcher.content(self.new)
            if (matcher.is_name(token) or _is_own_name(matcher, self.new, token))
            and not self.old.whole.has(token)
            and (self.stored or token.clause not in clauses)
        ]
        if self.stored:
            # What the message had said before it came to that name is another matter.
            earlier = {token.term for token in told.tokens if token.sentence < named[0].sentence}
            others = [token for token in others if token.term not in earlier]
        words = surfaces(others or named), surfaces(named)
        if others and not clauses.isdisjoint(endings):
            return Reading(Says.YES, *words)
        if not (self.announced or (others and len(self.tied) > len(named))) or self.is_elsewhere:
            return None
        same_link = any(
            word_before(self.new, other) == word_before(self.old, self.old.whole.by_term[name.term]) != ""
            for other in others
            for name in named
        )
        sure = (
            self.announced
            and others
            and (self.stored or (names_a_change(told) and (same_link or len(self.tied) > len(named) + 1)))
        )
        return Reading(Says.YES if sure else Says.UNSURE, *words, leans_yes=bool(others) and self.announced)

    def new_values(self) -> Iterator[Reading | None]:
        yield from (self._new_value(self.matcher.text(part)) for part in sentences(self.told.source))

    def _new_value(self, sentence: Text) -> Reading | None:
        """The sentence has another value of a kind that the memory has."""
        old, matcher = self.old, self.matcher
        left = [
            token for token in (*former_values(sentence), *(denial[0] for denial in sentence.denials)) if token.is_value
        ]
        fresh = [
            value
            for value in sentence.stated.values
            if value.is_value and not old.whole.has(value) and value not in left and self.new.whole.has(value)
        ]
        pairs = [(ours, theirs) for ours in old.whole.values for theirs in fresh if _same_kind(old, ours, theirs)]
        if not pairs or (left and not any(map(old.whole.has, left))):
            return None
        again = [found for ours, _ in pairs if (found := sentence.stated.find(ours)[1])]
        if any(token.clause in sentence.clauses_with("unchanged") for token in again):
            return None
        named = bool(again)
        moved = self.announced or bool(left) or any(is_target(sentence, theirs) for _, theirs in pairs)
        strict = self.stored or not moved or any(matcher.is_name(t) and not old.whole.has(t) for t in sentence.tokens)
        pair = Comparison(matcher, old, self.stored or sentence)
        if not (named and moved) and strict and (pair.about_different_things or self._is_anothers(pair)):
            return None
        tied = [token for token in self.tied if sentence.whole.has(token)]
        rare = any(map(matcher.is_rare, tied))
        # "At 1" is a time.
        clock = [theirs for _, theirs in pairs if word_before(sentence, theirs) == "at" and not theirs.role]
        alike = (ours for ours, theirs in pairs if ours.role == ("time" if theirs in clock else theirs.role))
        measured = {(ours.kind, ours.role) for ours in alike if _is_measure(ours)}
        words = surfaces(theirs for _, theirs in pairs), surfaces(ours for ours, _ in pairs)
        near = any(_is_near(ours, theirs) for ours, theirs in pairs)
        if (named or tied) and self.is_elsewhere:
            return None
        if moved and near and not (named or tied) and self._is_unplaced():
            return Reading(Says.UNSURE, *words)
        if not (self.announced or left):
            return (
                Reading(Says.UNSURE, *words)
                if len(tied) + (near or (rare and bool(measured or moved))) + named > 1
                else None
            )
        if (named and (tied or left)) or (
            rare and counts_the_same(pairs, sentence) and _announces(sentence) and (measured or len(tied) > 1)
        ):
            return Reading(Says.YES, *words)
        if named or rare or len(tied) > 1:
            return Reading(Says.UNSURE, *words, leans_yes=named or bool(measured))
        if (
            len(measured) > bool(self.stored)
            and self._is_unplaced()
            and not self._has_better_values(fresh, len(measured))
        ):
            return Reading(Says.UNSURE, *words, leans_yes=len(measured) > 1)
        return None

    def _is_anothers(self, pair: Comparison) -> bool:
        """Whether the news is of the speaker, and the memory of someone whom its source named."""
        source = made_from(self.matcher, self.older)
        return pair.may_be_the_speaker and source is not None and source.whole.has(pair.opening[0])

    def new_name(self) -> Reading | None:
        """A new name has taken the place of something, which may be the name that this memory ends with."""
        matcher, old, new = self.matcher, self.old, self.new
        ours = next(
            (
                run
                for run in reversed(name_runs(old))
                if run[-1] is old.tokens[-1] or word_before(old, run[0]) in _BY_MEANS_OF
            ),
            None,
        )
        if not (ours and ours[0].place and self.announced) or any(map(new.whole.has, ours)):
            return None
        names = [
            t
            for t in matcher.content(new)
            if (matcher.is_name(t) or (t.capital and t.surface in self.told.source and self.stored))
            and len(matcher.memories.places(t.term)) <= 1
            and not old.whole.has(t)
        ]
        endings = new.clauses_with("endings")
        names = [name for name in names if name.clause not in endings]
        replaces = _endings(self.told) or names_a_change(self.told) or (self.stored and _announces(self.stored))
        if not (names and replaces):
            return None
        words = surfaces(names), surfaces(ours)
        link = word_before(old, ours[0])
        in_its_place = [name for name in names if link in COPULAS or (link and word_before(new, name) == link)]
        subject = [token for token in self.tied if old.whole.has(token) and matcher.is_rare(token) and not token.is_key]
        if in_its_place and subject and names_a_change(self.told) and not self.is_elsewhere:
            return Reading(Says.YES if word_before(old, ours[0]) != "in" else Says.UNSURE, *words, leans_yes=True)
        return Reading(Says.UNSURE, *words) if self.stored and self._is_unplaced() else None

    def on_its_subject(self) -> Reading | None:
        """Something new is announced beside a telling word of the memory's, and fits no other memory better."""
        if not (self.announced and (self.stored or _endings(self.told))) or self.new.cues("hedges"):
            return None
        content = [
            token for text in (self.new, self.told) for token in self.matcher.content(text) if not token.is_value
        ]
        shared = [
            token
            for token in content
            if (self.matcher.is_rare(token) or len(self.matcher.memories.places(token.term)) <= 2)
            and (self.old.whole.has(token) or token in self.tied)
        ]
        fresh = [token for token in self.new.tokens if token.is_key and not self.old.whole.has(token)]
        replaced = [token for token in self.matcher.content(self.old) if not self.new.whole.has(token)]
        return (
            Reading(Says.UNSURE, surfaces(shared)) if shared and fresh and replaced and not self.is_elsewhere else None
        )

    def _is_unplaced(self) -> bool:
        """Whether no other memory is plainly on this matter, among so few that any of them might be."""
        if len(self.matcher.memories.texts) > _FEW_MEMORIES:
            return False
        words = {token.term: token for text in (self.told, self.new) for token in self.matcher.content(text)}
        for other in _other_memories(self.matcher, list(words.values()), self.old, self.new):
            shared = [token for token in other.whole.content if token.term in words and not token.is_value]
            if len(shared) + any(token.is_key for token in shared) >= max(2, min(3, len(other.whole.content) / 2)):
                return False
        return True

    def _has_better_values(self, fresh: list[Token], ours: int) -> bool:
        """Whether another memory has more of these kinds of value: a day and a time, where this one has a day."""
        others = (self.matcher.text(text) for text in self.matcher.memories.texts if text != self.new.source)
        kinds = {(value.kind, value.role) for value in fresh}
        return any(len(kinds & {(value.kind, value.role) for value in other.whole.values}) > ours for other in others)


def fits_another(matcher: Matcher, older: Passage, newer: Passage, said: Text) -> bool:
    """Whether what was said has more in common with a memory on another matter."""
    old, new = matcher.text(older.text), matcher.text(newer.text)
    source = made_from(matcher, newer) if newer.is_memory else None
    texts = (said, *([new] if newer.is_memory else ()), *([source] if source and matcher.share(new, source) else ()))
    weighted = matcher.weighted(token for text in texts for token in matcher.content(text))
    detail = [token for token in matcher.content(old) if not any(text.whole.has(token) for text in texts)]

    def tie(*memory: Text) -> float:
        return sum(weight for token, weight in weighted if any(text.whole.has(token) for text in memory))

    ours = (tie(old) + tie(old, made_from(matcher, older) or old)) / 2
    others = _other_memories(matcher, [token for token, _ in weighted], old, new)
    # A new value cannot be of a memory that has none of its kind.
    if values := [
        value
        for value in (new if newer.is_memory else said).whole.values
        if any(_same_kind(old, own, value) for own in old.whole.values)
    ]:
        others = [
            other
            for other in others
            if any(_same_kind(other, own, value) for own in other.whole.values for value in values)
        ]
    return any(tie(other) > ours and 2 * sum(map(other.whole.has, detail)) < len(detail) for other in others)


def _other_memories(matcher: Matcher, tokens: list[Token], old: Text, new: Text) -> list[Text]:
    """The memories that share most with these words, apart from those that were made from the same news."""
    texts, both = matcher.memories.texts, (old.source, new.source)
    found = matcher.memories.shortlist(matcher.weighted(tokens), _OTHERS, lambda index: texts[index] not in both)
    fresh = [token for token in tokens if token.is_key and not old.whole.has(token) and new.whole.has(token)]
    others = (matcher.text(texts[index]) for index in found)
    return [other for other in others if not (fresh and all(map(other.whole.has, fresh)))]


def _endings(text: Text) -> list[tuple[int, int]]:
    """ "Left" ends something in "Bo left" and "we left Acme", and not in "Bo left a note"."""
    rests = (
        (start, end, text.folded[end : text.clauses[text.clause_at(start)].end].split())
        for start, end in text.cues("endings")
    )
    return [(start, end) for start, end, rest in rests if text.folded[start:end] != "left" or len(rest) < 2]


def _announces(text: Text) -> bool:
    """Only by words that are seldom anything else: not "again", "not moving", or the "instead of" of a rule."""
    replacing = {start for start, _ in text.cues("replacing")}
    denied = {end + 1 for spans in text.negations.values() for _, end in spans}
    cues = [text.folded[start:end] for start, end in text.cues("changes") if start not in replacing | denied]
    if any(cue not in ("again", "actually") and (" " in cue or not cue.endswith("s")) for cue in cues):
        return True
    return bool(_endings(text)) or (marks_change(text) and not text.cues("changes") and not replacing)


def _is_own_name(matcher: Matcher, text: Text, token: Token) -> bool:
    """Whether a token is a name that few memories have. People type names in lower case, and memories do not."""
    opens = token.leads or (token.capital and any(other.kind is Kind.NAME for other in text.tokens[1:2]))
    named = matcher.is_name(token) or (opens and not matcher.memories.has_lowercase(token))
    return named and len(matcher.memories.places(token.term)) <= 2


def _same_kind(old: Text, first: Token, second: Token) -> bool:
    # The unit of "two business days" is not beside its number.
    if (
        first.noun
        and second.unit
        and any(
            old.lexicon.units.get(token.surface.lower()) == second.unit for token in old.tokens[first.place + 2 :][:1]
        )
    ):
        return True
    # The unit of "5t" is not known.
    if second.kind is Kind.CODE and second.surface[0].isdigit() and first.kind is Kind.NUMBER:
        return first.role != "time" and not is_date(first)
    if Kind.CODE in (first.kind, second.kind):
        return first.role == second.role is not None
    return first.is_value and comparable(first, second)


def _is_measure(value: Token) -> bool:
    """Whether a value says by itself what kind of thing it is, as a bare number does not."""
    return value.role is not None or value.kind in (Kind.WEEKDAY, Kind.MONTH)


def _is_near(first: Token, second: Token) -> bool:
    """Whether two sizeable numbers are within a factor of two, as an old and a new figure for one thing mostly are."""
    if not all(token.kind is Kind.NUMBER and token.term[0] == "#" and not is_date(token) for token in (first, second)):
        return False
    low, high = sorted(float(token.term[1:]) for token in (first, second))
    return low >= _SIZEABLE and high <= 2 * low
