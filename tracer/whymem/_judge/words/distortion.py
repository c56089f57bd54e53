"""Does a memory say something other than its source did?"""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import filterfalse, pairwise

from whymem._judge.questions import Distortion
from whymem._judge.words.bag import Bag
from whymem._judge.words.dates import date_tokens, exact_days, implied_dates, is_date
from whymem._judge.words.denial import denies
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.source_text import SourceText, bears_out, counts, taken
from whymem._judge.words.speaker import other_speaker
from whymem._judge.words.speech import refuses
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable, same_value
from whymem._judge.words.wording import abbreviates, other_periods, word_before

# After these, one name may be a part of the other, as a town is of its country.
_PLACING = frozenset({"in", "from", "near", "en", "de", "aus", "em", "dans"})
_DIGITS = re.compile(r"[\d.,]*\d")
_ROUNDING = ("about", "around", "roughly", "approx", "nearly", "almost", "over", "under", "~", "than", "least", "most")


def find_distortion(
    memory: Text, sources: Sequence[SourceText], matcher: Matcher, said_elsewhere: Callable[[Token], bool]
) -> Distortion | None:
    """The first way in which the memory misstates its sources, best source first. Leaving out is not misstating."""
    added = _added(memory, sources, matcher)
    for number, source in enumerate(sources if added else ()):
        if swap := _swap(memory, added, source, matcher, said_elsewhere):
            return Distortion(swap[0], number, surfaces(swap[1]), surfaces(swap[2]))
    if len(sources) == 1 and (
        crossed := _ruled_out(memory, sources[0].text)
        or _miscounted(memory, sources[0].text)
        or _crossed(memory, sources[0].text, matcher)
    ):
        return crossed
    on_topic = [(number, source) for number, source in enumerate(sources) if taken(memory, source, matcher)]
    if not on_topic and sources and (refused := _refused(memory, sources[0], matcher)):
        return refused
    for check in (_bound_turned, other_speaker, _dropped_hedge, _flipped):
        # One source that bears the memory out is enough.
        found = [check(memory, number, source, matcher) for number, source in on_topic]
        if (
            found
            and found[0]
            and not any(
                not departure and bears_out(memory, source, matcher)
                for departure, (_, source) in zip(found, on_topic, strict=True)
            )
        ):
            return found[0]
    return None


def _added(memory: Text, sources: Sequence[SourceText], matcher: Matcher) -> list[Token]:
    """The memory's values, names and words with an opposite that come from nowhere in its sources."""
    opposites, said = matcher.lexicon.opposites, sources[0].text.whole
    words = (token for token in matcher.content(memory) if token.is_key or token.leads or token.term in opposites)
    if not (added := list(filterfalse(said.has, words))):
        return []
    known = Bag(
        [token for source in sources for text in (source.text, *source.around) for token in text.tokens],
        matcher.lexicon,
    )
    dates = [token for source in sources for token in implied_dates(source.text, source.at)]
    # Extractors often stamp a memory with the day of the talk.
    dates += [token for source in sources if source.at for token in date_tokens(source.at.date())[:3]]
    dated = Bag(dates, matcher.lexicon)
    added = [token for token in added if not known.has(token) and not (_may_be_date(token) and dated.has(token))]
    return [token for token in added if not (_spoken_time(token, known) or _abbreviated(token, sources))]


def _swap(
    memory: Text, added: list[Token], source: SourceText, matcher: Matcher, said_elsewhere: Callable[[Token], bool]
) -> tuple[str, list[Token], list[Token]] | None:
    shared = taken(memory, source, matcher)
    answers = source.before is not None and any(source.before.whole.has(token) for token in matcher.content(memory))
    sentences = {token.sentence for token in shared}
    units = {token.role for token in memory.whole.values if token.unit}
    measured = any(token.unit and token.role in units for token in source.text.whole.values)
    short = len(source.text.tokens) <= 12 and (answers or bool(shared) or measured)
    spare = [
        token
        for token in source.text.stated.tokens
        if counts(token, matcher) and not memory.whole.has(token) and (short or token.sentence in sentences)
    ]
    for ours in added:
        theirs = [token for token in spare if _replaces(memory, ours, source.text, token, matcher)]
        parts = {token.part for token in shared}
        labelled = {token.part for token in spare if not token.is_value} - parts
        theirs = [token for token in theirs if token.part not in labelled] or theirs
        # A count or a measure may have been worked out from several bare numbers.
        derived = (
            len(theirs) > 1 and bool(ours.role or ours.noun) and not any(token.role or token.noun for token in theirs)
        )
        derived = derived or (ours.kind is Kind.WEEKDAY and len(theirs) > 1)
        if ours.noun and not answers and not source.spoken:
            theirs = [token for token in theirs if token.noun or token.role]
        if theirs and not derived and not _spelled_out(memory, ours, source.text) and not said_elsewhere(ours):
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


def _ruled_out(memory: Text, source: Text) -> Distortion | None:
    """The memory keeps the very value that its source rejects in favour of another: "Thursday, not Tuesday"."""
    if not memory.whole.values:
        return None
    rejected = [token for denial in source.denials for token in denial[:1] if token.is_value]
    for value in rejected if not memory.is_negative_at(memory.tokens) else ():
        others = [token for token in source.stated.values if comparable(value, token) and token not in rejected]
        if memory.whole.has(value) and others and not any(map(memory.whole.has, others)):
            return Distortion("value", 0, (value.surface,), (others[0].surface,))
    return None


def _miscounted(memory: Text, source: Text) -> Distortion | None:
    """The source counts a thing once, and the memory counts it by another of the source's numbers."""
    if not memory.whole.values or source.negations or any(map(source.cues, ("changes", "past", "arithmetic"))):
        return None
    for ours in (token for token in memory.tokens if token.plural and source.whole.has(token)):
        theirs = [token for token in source.stated.values if token.noun == ours.noun]
        if len(theirs) == 1 and not same_value(ours, theirs[0]) and memory.whole.has(theirs[0]):
            return Distortion("value", 0, (ours.surface,), (theirs[0].surface,))
    return None


def _crossed(memory: Text, source: Text, matcher: Matcher) -> Distortion | None:
    """The source gives two things a value each, and the memory gives one thing the other's."""
    if not memory.whole.values or source.negations or any(map(source.cues, ("changes", "past", "replacing"))):
        return None
    subject = [token for token in matcher.content(memory) if not token.is_value]
    own = {
        token.part
        for token in source.tokens
        if not token.is_value and counts(token, matcher) and memory.whole.has(token)
    }
    for value in (token for token in memory.tokens if token.is_value):
        parts = {token.part for token in source.tokens if token.is_value and same_value(value, token)}
        if not subject or len(parts) != 1 or len(own) != 1 or parts == own:
            continue
        named = [
            token for token in source.tokens if token.part in parts and not token.is_value and counts(token, matcher)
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
            return Distortion("value", 0, (value.surface,), (theirs[0].surface,))
    return None


def _replaces(memory: Text, ours: Token, source: Text, theirs: Token, matcher: Matcher) -> bool:
    if ours.is_value:
        if is_date(ours) and not is_date(theirs) and (theirs.role or theirs.noun or source.cues("relative_times")):
            return False
        # "16k" is "16 kHz".
        if _DIGITS.findall(ours.surface) == _DIGITS.findall(theirs.surface) != [] and not (ours.role and theirs.role):
            return False
        alike = comparable(ours, theirs) or _counts_alike(memory, ours, source, theirs)
        return alike and not _rounded(memory, ours, theirs) and not _worked_out(memory, source, theirs)
    if theirs.term in matcher.lexicon.opposites.get(ours.term, ()):
        converted = ours.term in matcher.lexicon.periods and not all(map(source.whole.has, memory.whole.values))
        return _same_place(memory, ours, source, theirs) and not (memory.negations or source.negations or converted)
    if not all(
        matcher.is_name(token) and (token.kind is Kind.NAME or token.leads) for token in (ours, theirs)
    ) or _short_for(ours, theirs):
        return False
    return _same_place(memory, ours, source, theirs) and word_before(memory, ours) not in _PLACING


def _counts_alike(memory: Text, ours: Token, source: Text, theirs: Token) -> bool:
    """Whether two numbers are followed by one word, or by its short form: "38mph", "15 pp", "500 warmup steps"."""
    if ours.kind is not Kind.NUMBER or is_date(ours) or not (digits := _DIGITS.match(theirs.surface)):
        return False

    def following(text: Text, start: int) -> list[str]:
        return [
            word.removesuffix("s")
            for word in re.findall(r"[^\W\d_]+", re.split("[,.;] ", text.folded[start : start + 40])[0])[:3]
            if word not in text.lexicon.stop
        ]

    own = following(memory, ours.start + len(ours.surface.split()[0]))
    said = following(source, theirs.start + digits.end())
    short = bool(own and said) and len(said[0]) <= 2 and said[0][:1] == own[0][:1] and not (ours.role or theirs.role)
    return short or (not set(own).isdisjoint(said) and not (ours.unit and theirs.unit))


def _spelled_out(memory: Text, ours: Token, source: Text) -> bool:
    """Whether a name is part of what the source gives by its initials."""
    run = [token for token in memory.tokens[max(0, ours.place - 2) : ours.place + 3] if token.kind is Kind.NAME]
    initials = "".join(token.surface[0] for token in run)
    return ours.kind is Kind.NAME and any(
        len(token.surface) > 1 and token.surface in initials and ours.surface[0] in token.surface
        for token in source.tokens
    )


def _short_for(first: Token, second: Token) -> bool:
    """Whether one name may be a short form, the initials or a mended typo of the other."""
    short, long = sorted((first.surface, second.surface), key=len)
    if any(
        one.removesuffix("s").isupper() and not other.isupper() and other[0] in one
        for one, other in ((short, long), (long, short))
    ):
        return True
    if re.fullmatch(r"[A-Z][^\Waeiou]{1,3}", short) and re.match(".*".join(short), long):
        return True
    if len(short) > 6:
        from rapidfuzz.distance import OSA

        return bool(OSA.distance(short, long) == 1) or long.lower().startswith(short.lower())
    return long.lower().startswith(short.lower()[: 3 if len(short) < len(long) - 1 else None])


def _same_place(memory: Text, ours: Token, source: Text, theirs: Token) -> bool:
    """Whether two tokens have a neighbour in common."""

    def neighbours(text: Text, token: Token) -> Bag:
        place = token.place
        near = [other for other in text.tokens[max(0, place - 2) : place + 3] if other is not token]
        return Bag([other for other in near if other.sentence == token.sentence and not other.light], text.lexicon)

    around = neighbours(source, theirs)
    return any(around.has(token) for token in neighbours(memory, ours).tokens)


def _worked_out(memory: Text, source: Text, theirs: Token) -> bool:
    """Whether the source's number needs arithmetic first: "a quarter of a million", or another period or unit."""
    if theirs.kind is not Kind.NUMBER or is_date(theirs) or theirs.role == "time":
        return False
    if any(
        source.clauses[source.clause_at(start)].sentence == theirs.sentence for start, _ in source.cues("arithmetic")
    ):
        return True
    units = [
        {text.lexicon.units.get(token.surface.lower()) for token in text.tokens} - {None} for text in (memory, source)
    ]
    return other_periods(memory, source) or (all(units) and units[0].isdisjoint(units[1]))


def _rounded(memory: Text, ours: Token, theirs: Token) -> bool:
    if ours.term[0] != "#" or theirs.term[0] != "#":
        return False
    first, second = (token.amount or float(token.term[1:]) for token in (ours, theirs))
    close = abs(first - second) <= 0.15 * max(abs(first), abs(second))
    return close and any(word in memory.folded[max(0, ours.start - 16) : ours.start] for word in _ROUNDING)


def _dropped_hedge(memory: Text, number: int, source: SourceText, matcher: Matcher) -> Distortion | None:
    text = source.text
    conditional = (
        text.cues("conditions") if any(word in text.folded for word in ("'ll ", " will ", "'d ", " would ")) else []
    )
    conditional = [] if "always" in text.folded or "usually" in text.folded else conditional
    if not (text.cues("hedges") or text.cues("undecided") or conditional) or text.cues("on_the_mind"):
        return None
    if memory.cues("tentative") or memory.cues("hedges") or memory.cues("undecided") or memory.negations:
        return None
    shared, content = taken(memory, source, matcher), matcher.content(memory)
    for start, end in text.cues("undecided"):
        if _doubts_it_all(text, start, end, shared) and bears_out(memory, source, matcher):
            return Distortion("maybe", number, (), (text.folded[start:end],))
    for start, end in text.cues("hedges") + conditional:
        doubted = _doubted(text, start, end, shared)
        if len(doubted) > len({token.term for token in shared} - doubted) and 2 * len(doubted) >= len(content):
            return Distortion("maybe", number, (), (text.folded[start:end],))
    return None


def _doubts_it_all(text: Text, start: int, end: int, shared: list[Token]) -> bool:
    """Whether "nothing's decided" follows these words and stands alone, unlike "I haven't decided on the colour"."""
    clause = text.clause_at(start)
    own = (token for token in text.tokens if token.start >= end and token.clause == clause)
    near = all(0 <= text.clauses[clause].sentence - token.sentence <= 1 for token in shared)
    return near and shared[-1].clause >= clause - 2 and all(token.light or token.term == "yet" for token in own)


def _doubted(text: Text, start: int, end: int, shared: list[Token]) -> set[str]:
    """The terms that a hedge covers: the rest of its clause, or the next clause if it stands alone."""
    clause = text.clause_at(start)
    if not any(token.clause == clause and not start <= token.start < end for token in text.tokens):
        return {token.term for token in shared if token.clause == clause + 1}
    anywhere = text.lexicon.language.late_negation
    # In "I might have mentioned I'm diabetic", a new "I" ends the doubt. After a condition it begins it.
    first = next((token.start for token in text.tokens if token.start >= end), end)
    anew = (
        at for at, word in text.small_words if word == "i" and at > first and not text.folded.startswith("if", start)
    )
    stop = next(anew, len(text.folded))
    return {token.term for token in shared if token.clause == clause and (anywhere or end <= token.start < stop)}


def _flipped(memory: Text, number: int, source: SourceText, matcher: Matcher) -> Distortion | None:
    """One side denies what the other affirms. Any word of its own on the affirming side might carry the denial."""
    text, lexicon = source.text, matcher.lexicon
    if not (text.negations or memory.negations) or not bears_out(memory, source, matcher):
        return None
    shared = taken(memory, source, matcher)

    def bare(affirming: Text, other: Text) -> bool:
        rest = [token for token in matcher.content(affirming) if not other.whole.has(token)]
        return not affirming.is_negative_at(affirming.tokens, other) and all(
            token.term in lexicon.likings for token in rest
        )

    if denies(text, memory, matcher) and bare(memory, text) and not (len(text.clauses) > 2 and _lacks(text)):
        denied = {token.term for denial in text.denials_against(memory) for token in denial}
        affirmed = {token.term for token in shared if token.clause not in text.negations}
        if len(denied & {token.term for token in shared} - affirmed) >= max(1, len(affirmed)):
            return Distortion("denial", number, (), _cue(text))
    if denies(memory, text, matcher) and bare(text, memory) and not (source.before and source.before.negations):
        # A dislike can be said in any number of ways, so only a stated liking flips it.
        liked = any(token.term in lexicon.likings for token in text.tokens)
        if memory.cues("negations") or liked:
            return Distortion("denial", number, _cue(memory), ())
    return None


def _refused(memory: Text, source: SourceText, matcher: Matcher) -> Distortion | None:
    """The source is a bare "no" to a question, and the memory keeps the question as a fact."""
    asked = source.before
    if asked is None or not refuses(source.text) or asked.negations or memory.is_negative_at(memory.tokens, asked):
        return None
    content = matcher.content(memory)
    return Distortion("denial", 0, (), _cue(source.text)) if content and all(map(asked.whole.has, content)) else None


def _bound_turned(memory: Text, number: int, source: SourceText, matcher: Matcher) -> Distortion | None:
    """ "At most 500" was stored as "at least 500"."""
    bounds = [_bound(text) for text in (memory, source.text)]
    if not bounds[0] or not bounds[1] or bounds[0][0] == bounds[1][0] or not bears_out(memory, source, matcher):
        return None
    same = same_value(memory.whole.values[0], source.text.whole.values[0])
    others = [
        token
        for token in matcher.content(memory)
        if not source.text.whole.has(token) and token.surface.lower() not in bounds[0][1]
    ]
    return Distortion("value", number, (bounds[0][1],), (bounds[1][1],)) if same and len(others) <= 1 else None


def _bound(text: Text) -> tuple[str, str] | None:
    if len(text.whole.values) != 1 or text.negations:
        return None
    found = [(name, span) for name in ("upper_bounds", "lower_bounds") for span in text.cues(name)]
    if len(found) != 1:
        return None
    return found[0][0], text.folded[found[0][1][0] : found[0][1][1]]


def _lacks(text: Text) -> bool:
    """Whether the denial says that something is absent ("the page has no captions"), and is no prohibition."""
    return _cue(text) in (("no",), ("without",)) and text.tokens[0] is not text.denials[0][0]


def _cue(text: Text) -> tuple[str, ...]:
    return tuple(text.folded[start:end] for spans in text.negations.values() for start, end in spans)[:1]


def _may_be_date(token: Token) -> bool:
    return is_date(token) or token.surface.endswith(("st", "nd", "rd", "th"))


def _spoken_time(token: Token, known: Bag) -> bool:
    """Whether a clock time was said as two numbers: hour and minute."""
    if token.role != "time":
        return False
    hour, minute = map(int, token.term[1:].split(":"))
    numbers = [value.term for value in known.values]
    return any(pair in ((f"#{hour}", f"#{minute}"), (f"#{hour % 12}", f"#{minute}")) for pair in pairwise(numbers))


def _abbreviated(token: Token, sources: Sequence[SourceText]) -> bool:
    """Whether a name, a day or a month was said in short: "tf", "St", "sat"."""
    if token.kind not in (Kind.NAME, Kind.WEEKDAY, Kind.MONTH):
        return False
    words = (word for source in sources for word in source.text.tokens if word.kind in (Kind.WORD, Kind.NAME))
    return any(1 < len(word.surface) <= 3 and abbreviates(word, token) for word in words)
