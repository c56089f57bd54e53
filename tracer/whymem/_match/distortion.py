"""Does a memory say something other than its source did?"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from whymem._match.contrary import denies
from whymem._match.dates import date_tokens, exact_days, implied_dates, is_date
from whymem._match.matcher import Matcher, surfaces
from whymem._match.speech import refuses
from whymem._match.text import Bag, Text
from whymem._match.tokens import Kind, Token, comparable, same_value
from whymem._match.wording import word_before

_ROUNDING = ("about", "around", "roughly", "approx", "nearly", "almost", "over", "under", "~", "than", "least", "most")


class Passage(Struct, frozen=True):
    """A source, with what is needed to read it."""

    text: Text
    at: datetime | None = None
    author: str | None = None
    spoken: bool = True
    """False for a parent memory or a document."""
    before: Text | None = None
    around: tuple[Text, ...] = ()


class Departure(Struct, frozen=True):
    """How a memory differs from one of its sources."""

    what: str
    """value, date, name, speaker, maybe or denial."""
    source: int
    """Which of the sources."""
    ours: tuple[str, ...] = ()
    theirs: tuple[str, ...] = ()


def departure(
    memory: Text, sources: Sequence[Passage], matcher: Matcher, said_elsewhere: Callable[[Token], bool]
) -> Departure | None:
    """The first way in which the memory misstates its sources, best source first. Leaving out is not misstating."""
    known = [token for source in sources for token in source.text.tokens + implied_dates(source.text, source.at)]
    known += [token for source in sources for text in source.around for token in text.tokens]
    pool = Bag(known, matcher.lexicon)
    added = [token for token in matcher.content(memory) if not pool.has(token)]
    for number, source in enumerate(sources):
        if swap := _swap(memory, added, source, matcher, said_elsewhere):
            return Departure(swap[0], number, surfaces(swap[1]), surfaces(swap[2]))
    if len(sources) == 1 and (crossed := _crossed(memory, sources[0].text, matcher)):
        return crossed
    on_topic = [(number, source) for number, source in enumerate(sources) if _shared(memory, source, matcher)]
    if not on_topic and sources and (refused := _refused(memory, sources[0], matcher)):
        return refused
    for check in (_other_speaker, _dropped_hedge, _flipped):
        # One source that bears the memory out is enough.
        found = [check(memory, number, source, matcher) for number, source in on_topic]
        if (
            found
            and found[0]
            and not any(
                not each and _bears_out(memory, source, matcher)
                for each, (_, source) in zip(found, on_topic, strict=True)
            )
        ):
            return found[0]
    return None


def _bears_out(memory: Text, source: Passage, matcher: Matcher) -> bool:
    return 2 * len(_shared(memory, source, matcher)) >= len(matcher.content(memory))


def _shared(memory: Text, source: Passage, matcher: Matcher) -> list[Token]:
    """The source's tokens that the memory took."""
    return [token for token in source.text.stated.tokens if _counts(token, matcher) and memory.whole.has(token)]


def _counts(token: Token, matcher: Matcher) -> bool:
    return not token.light and token.term not in matcher.owners


def _swap(
    memory: Text, added: list[Token], source: Passage, matcher: Matcher, said_elsewhere: Callable[[Token], bool]
) -> tuple[str, list[Token], list[Token]] | None:
    shared = _shared(memory, source, matcher)
    answers = source.before is not None and any(source.before.whole.has(token) for token in matcher.content(memory))
    sentences = {token.sentence for token in shared}
    short = len(source.text.tokens) <= 12 and (answers or bool(shared))
    spare = [
        token
        for token in source.text.stated.tokens
        if _counts(token, matcher) and not memory.whole.has(token) and (short or token.sentence in sentences)
    ]
    for ours in added:
        theirs = [token for token in spare if _replaces(memory, ours, source.text, token, matcher)]
        # A count or a measure may have been worked out from several bare numbers.
        derived = (
            len(theirs) > 1 and bool(ours.role or ours.noun) and not any(each.role or each.noun for each in theirs)
        )
        if theirs and not derived and not said_elsewhere(ours):
            return ("date" if is_date(ours) else "value" if ours.kind is not Kind.NAME else "name"), [ours], theirs[:1]
    days = exact_days(source.text, source.at)
    wrong = [token for token in added if token.role == "day" or token.kind is Kind.WEEKDAY]
    if days and wrong and shared and not source.text.cues("relative_times") and not any(map(is_date, spare)):
        # The speaker's day may be the one before or after the UTC day.
        near = [token for day in days for shift in (-1, 1) for token in date_tokens(day + timedelta(shift))]
        late_or_early = source.at is not None and not 8 <= source.at.hour < 15
        if not (late_or_early and Bag(near, matcher.lexicon).has(wrong[0])) and not said_elsewhere(wrong[0]):
            return "date", wrong[:1], date_tokens(days[0])[:1]
    return None


def _crossed(memory: Text, source: Text, matcher: Matcher) -> Departure | None:
    """The source gives two things a value each, and the memory gives one thing the other's."""
    if source.negations or source.cues("changes") or source.cues("past") or source.cues("replacing"):
        return None
    subject = [token for token in matcher.content(memory) if not token.is_value]
    own = {
        token.part
        for token in source.tokens
        if not token.is_value and _counts(token, matcher) and memory.whole.has(token)
    }
    for value in (token for token in memory.tokens if token.is_value):
        parts = {token.part for token in source.tokens if token.is_value and same_value(value, token)}
        if not subject or len(parts) != 1 or len(own) != 1 or parts == own:
            continue
        named = [
            token for token in source.tokens if token.part in parts and not token.is_value and _counts(token, matcher)
        ]
        theirs = [
            token
            for token in source.tokens
            if token.part in own and token.is_value and comparable(value, token) and not memory.whole.has(token)
        ]
        if (
            theirs
            and named
            and word_before(source, named[0]) in source.lexicon.joins | {""}
            and named[0].sentence == theirs[0].sentence
            and not any(
                word in source.lexicon.breaks
                and min(named[0].start, theirs[0].start) < start < max(named[0].start, theirs[0].start)
                for start, word in source.small_words
            )
        ):
            return Departure("value", 0, (value.surface,), (theirs[0].surface,))
    return None


def _replaces(memory: Text, ours: Token, source: Text, theirs: Token, matcher: Matcher) -> bool:
    if ours.is_value:
        if is_date(ours) and not is_date(theirs) and (theirs.role or theirs.noun or source.cues("relative_times")):
            return False
        return comparable(ours, theirs) and not _rounded(memory, ours, theirs)
    if theirs.term in matcher.lexicon.contrasts.get(ours.term, ()):
        return _same_place(memory, ours, source, theirs) and not (memory.negations or source.negations)
    if not (matcher.is_name(ours) and matcher.is_name(theirs)) or _short_for(ours, theirs):
        return False
    return _same_place(memory, ours, source, theirs)


def _short_for(first: Token, second: Token) -> bool:
    """Whether one name may be a short form, the initials or a mended typo of the other."""
    short, long = sorted((first.surface, second.surface), key=len)
    if any(one.isupper() and not other.isupper() and other[0] in one for one, other in ((short, long), (long, short))):
        return True
    if len(short) > 6:
        from rapidfuzz.distance import OSA

        return bool(OSA.distance(short, long) == 1) or long.startswith(short)
    return long.lower().startswith(short.lower()[: 3 if len(short) < len(long) - 1 else None])


def _same_place(memory: Text, ours: Token, source: Text, theirs: Token) -> bool:
    """Whether two tokens have a neighbour in common."""

    def neighbours(text: Text, token: Token) -> Bag:
        place = text.tokens.index(token)
        near = [other for other in text.tokens[max(0, place - 2) : place + 3] if other is not token]
        return Bag([other for other in near if other.sentence == token.sentence and not other.light], text.lexicon)

    around = neighbours(source, theirs)
    return any(around.has(token) for token in neighbours(memory, ours).tokens)


def _rounded(memory: Text, ours: Token, theirs: Token) -> bool:
    if ours.term[0] != "#" or theirs.term[0] != "#":
        return False
    first, second = (token.amount or float(token.term[1:]) for token in (ours, theirs))
    close = abs(first - second) <= 0.15 * max(abs(first), abs(second))
    return close and any(word in memory.folded[max(0, ours.start - 16) : ours.start] for word in _ROUNDING)


def _other_speaker(memory: Text, number: int, source: Passage, matcher: Matcher) -> Departure | None:
    """The source tells of a sister or a friend, and the memory gives it to the speaker."""
    text = source.text
    shared = _shared(memory, source, matcher)
    if not memory.tokens or 2 * len(shared) < len(matcher.content(memory)):
        return None
    first_person = [start for start, word in text.small_words if word in matcher.lexicon.first_person]
    subject = memory.tokens[0]
    if swapped := _other_author(memory, source, shared, first_person, matcher):
        return Departure("speaker", number, (subject.surface,), (swapped,))
    other = _third_party(memory, source, shared, matcher)
    if other is None or any(token.term in matcher.lexicon.relations for token in memory.tokens):
        return None
    # "My doctor says I have asthma" is about the speaker after all.
    opening = other.start if matcher.lexicon.code == "zh" else text.clauses[other.clause].start
    if any(opening <= start < text.clauses[shared[0].clause].end for start in first_person):
        return None
    if any(
        word in matcher.lexicon.possessives and other.start < start < shared[-1].start
        for start, word in text.small_words
    ):
        return None
    if subject.term not in matcher.owners and (
        subject.is_key
        or not text.whole.has(subject)
        or _has_article(memory)
        or other.term not in matcher.lexicon.relations
        or not subject.surface.endswith("s")
    ):
        return None
    if _is_possessive(memory, subject) and not _is_possessive(text, other):
        return None
    return Departure("speaker", number, (subject.surface,), (other.surface,))


def _third_party(memory: Text, source: Passage, shared: list[Token], matcher: Matcher) -> Token | None:
    """The relative or named person who is the subject of the sentence that the memory was taken from."""
    text, lexicon = source.text, matcher.lexicon
    before = [token for token in text.tokens if token.sentence == shared[0].sentence and token.start < shared[0].start]
    for token in before:
        opens = all(
            each.light or each.term in matcher.owners
            for each in before
            if each.clause == token.clause and each.start < token.start
        )
        if not opens or memory.whole.has(token) or token.term in matcher.owners:
            continue
        owned = word_before(text, token) in lexicon.possessives or text.folded[token.start :].split()[1:3] == [
            "of",
            "mine",
        ]
        if token.term in lexicon.relations and (owned or not source.spoken or lexicon.code in ("ja", "ko", "ru")):
            return token
        same_clause = token.clause == shared[0].clause and text.clauses[token.clause].start + 2 > token.start
        if source.spoken and same_clause and token.leads and token is before[-1] and _is_person(text, token, matcher):
            return token
    return None


def _is_person(text: Text, token: Token, matcher: Matcher) -> bool:
    """A name at the start of a sentence, which the same message also calls him or her."""
    return matcher.is_name(token) and any(word in ("he", "she", "him", "her", "his") for _, word in text.small_words)


def _is_possessive(text: Text, token: Token) -> bool:
    return text.folded[token.start + len(token.surface) :].startswith("'s")


def _has_article(memory: Text) -> bool:
    return bool(memory.small_words) and memory.small_words[0][0] == 0 and memory.small_words[0][1] != "user"


def _other_author(
    memory: Text, source: Passage, shared: list[Token], first_person: list[int], matcher: Matcher
) -> str | None:
    """The author who said this of themselves, where the memory names another."""
    subject = memory.tokens[0]
    if not source.author or len(matcher.authors) < 2 or subject.term not in matcher.authors:
        return None
    author = matcher.text(source.author).tokens
    if not author or memory.whole.has(author[0]) or source.text.whole.has(subject):
        return None
    clause = source.text.clauses[shared[0].clause]
    mine = [start for start, word in source.text.small_words if word in matcher.lexicon.possessives]
    own = any(clause.start <= start < shared[0].start for start in first_person + mine)
    plural = any(word in ("we", "us", "our", "you", "your") for _, word in source.text.small_words)
    return source.author if own and not plural and 4 * len(shared) >= 3 * len(matcher.content(memory)) else None


def _dropped_hedge(memory: Text, number: int, source: Passage, matcher: Matcher) -> Departure | None:
    text = source.text
    shared = _shared(memory, source, matcher)
    conditional = [
        span
        for span in text.cues("conditions")
        if any(word in text.folded for word in ("'ll ", " will ", "'d ", " would "))
    ]
    if not (text.cues("hedges") or conditional) or memory.cues("tentative") or memory.cues("hedges"):
        return None
    for start, end in text.cues("hedges") + conditional:
        clause = text.clause_at(start)
        anywhere = text.lexicon.language.late_negation
        doubted = {token.term for token in shared if token.clause == clause and (anywhere or token.start >= end)}
        if not any(token.clause == clause and not start <= token.start < end for token in text.tokens):
            doubted = {token.term for token in shared if token.clause == clause + 1}
        plain = {token.term for token in shared} - doubted
        if len(doubted) > len(plain) and 2 * len(doubted) >= len(matcher.content(memory)):
            return Departure("maybe", number, (), (text.folded[start:end],))
    return None


def _flipped(memory: Text, number: int, source: Passage, matcher: Matcher) -> Departure | None:
    text = source.text
    shared = _shared(memory, source, matcher)
    if 2 * len(shared) < len(matcher.content(memory)):
        return None
    # A complaint that something is lacking is fairly kept as a wish for it.
    wish = any(token.term in matcher.lexicon.requests for token in memory.tokens) and len(text.clauses) > 2
    if denies(text, memory, matcher) and not memory.is_negative_at(memory.tokens, text) and not (wish and _lacks(text)):
        denied = {token.term for denial in text.denials for token in denial}
        affirmed = {token.term for token in shared if token.clause not in text.negations}
        if len(denied & {token.term for token in shared} - affirmed) >= max(1, len(affirmed)):
            return Departure("denial", number, (), _cue(text))
    if denies(memory, text, matcher) and not text.is_negative_at(text.tokens, memory):
        # A lesson drawn from a bad outcome is no flip, and its source has more to say than the memory does.
        rest = [token for token in matcher.content(text) if not memory.whole.has(token)]
        if len(rest) <= 1 + source.spoken and not (source.before and source.before.negations):
            return Departure("denial", number, _cue(memory), ())
    return None


def _refused(memory: Text, source: Passage, matcher: Matcher) -> Departure | None:
    """The source is a bare "no" to a question, and the memory keeps the question as a fact."""
    asked = source.before
    if asked is None or not refuses(source.text) or asked.negations or memory.is_negative_at(memory.tokens, asked):
        return None
    content = matcher.content(memory)
    return Departure("denial", 0, (), _cue(source.text)) if content and all(map(asked.whole.has, content)) else None


def _lacks(text: Text) -> bool:
    """Whether the denial says that something is absent ("the page has no captions"), and is no prohibition."""
    return _cue(text) in (("no",), ("without",)) and text.tokens[0] is not text.denials[0][0]


def _cue(text: Text) -> tuple[str, ...]:
    return tuple(text.folded[start:end] for spans in text.negations.values() for start, end in spans)[:1]
