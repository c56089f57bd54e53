"""Does a memory say something other than its source did?"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from whymem._match.contrary import denies
from whymem._match.dates import date_tokens, exact_days, implied_dates, is_date
from whymem._match.matcher import Matcher, surfaces
from whymem._match.text import Bag, Text
from whymem._match.tokens import Kind, Token, comparable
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
    on_topic = [(number, source) for number, source in enumerate(sources) if _shared(memory, source, matcher)]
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
        if theirs and not said_elsewhere(ours):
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
    if len(short) > 6:
        from rapidfuzz.distance import OSA

        if OSA.distance(short, long) == 1:
            return True
    return long.lower().startswith(short.lower()[:4] if len(short) < len(long) - 1 else short.lower()) or (
        short.isupper() and long[0] in short and not long.isupper()
    )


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
    lexicon, text = matcher.lexicon, source.text
    shared = _shared(memory, source, matcher)
    if not memory.tokens or 2 * len(shared) < len(matcher.content(memory)):
        return None
    first_person = [start for start, word in text.small_words if word in lexicon.first_person]
    if swapped := _other_author(memory, source, shared, first_person, matcher):
        return Departure("speaker", number, (memory.tokens[0].surface,), (swapped,))
    if any(token.term in lexicon.relations for token in memory.tokens):
        return None
    kin = next((token for token in text.tokens if token.term in lexicon.relations), None)
    if kin is None or kin.start > shared[0].start or kin.sentence != shared[0].sentence:
        return None
    clause = text.clauses[kin.clause]
    opens = all(
        token.light or token.term in matcher.owners for token in text.tokens if clause.start <= token.start < kin.start
    )
    owned = word_before(text, kin) in lexicon.possessives or not source.spoken or lexicon.code in ("ja", "ko", "ru")
    own_part = any(start < kin.start for start in first_person if start >= clause.start and lexicon.code != "zh")
    if (
        not (opens and owned)
        or own_part
        or any(kin.start < start < text.clauses[shared[0].clause].end for start in first_person)
    ):
        return None
    if any(word in lexicon.possessives and kin.start < start < shared[-1].start for start, word in text.small_words):
        return None
    subject = memory.tokens[0]
    if subject.term not in matcher.owners and (subject.is_key or text.whole.has(subject) or _has_article(memory)):
        return None
    possessive = [
        text.folded[token.start + len(token.surface) :].startswith("'s")
        for text, token in ((memory, subject), (text, kin))
    ]
    if possessive[0] and not possessive[1]:
        return None
    return Departure("speaker", number, (subject.surface,) if subject.term in matcher.owners else (), (kin.surface,))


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
    if not text.cues("hedges") or memory.cues("tentative") or memory.cues("hedges"):
        return None
    for start, end in text.cues("hedges"):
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
    if denies(text, memory, matcher) and not memory.is_negative_at(memory.tokens) and not (wish and _lacks(text)):
        denied = {token.term for denial in text.denials for token in denial}
        affirmed = {token.term for token in shared if token.clause not in text.negations}
        if len(denied & {token.term for token in shared} - affirmed) >= max(1, len(affirmed)):
            return Departure("denial", number, (), _cue(text))
    if denies(memory, text, matcher) and not text.is_negative_at(text.tokens):
        # A lesson drawn from a bad outcome is no flip, and its source has more to say than the memory does.
        rest = [token for token in matcher.content(text) if not memory.whole.has(token)]
        if len(rest) <= 1 + source.spoken and not (source.before and source.before.negations):
            return Departure("denial", number, _cue(memory), ())
    return None


def _lacks(text: Text) -> bool:
    """Whether the denial says that something is absent ("the page has no captions"), and is no prohibition."""
    return _cue(text) in (("no",), ("without",)) and text.tokens[0] is not text.denials[0][0]


def _cue(text: Text) -> tuple[str, ...]:
    return tuple(text.folded[start:end] for spans in text.negations.values() for start, end in spans)[:1]
