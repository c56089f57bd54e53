"""Do two texts disagree? Similar is not the same, and liking two things is no conflict."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec import Struct

from whymem._match.matcher import Matcher, surfaces
from whymem._match.text import Text
from whymem._match.tokens import Kind, Token, comparable

_QUALIFYING = frozenset({"for", "in", "at", "on", "during", "when", "with", "if", "para", "pour", "fur", "bei", "voor"})
_COPULAS = frozenset({"is", "are", "es", "est", "ist", "e"})
_AUXILIARIES = frozenset({"is", "are", "be", "am", "get", "gets", "being"})


class Disagreement(Struct, frozen=True):
    """The words in which two texts differ."""

    first: tuple[str, ...]
    second: tuple[str, ...]


def denies(text: Text, other: Text, matcher: Matcher) -> bool:
    """Whether `text` denies something that `other` affirms."""
    for denial in text.denials:
        denied = [token for token in denial if token.term not in matcher.owners]
        found = [other.stated.find(token)[1] for token in denied]
        shared = [token for token in found if token]
        if not shared or other.is_negative_at(shared):
            continue
        if len(shared) == len(denied):
            if _same_subject(denied, text, other, matcher):
                return True
        elif found[0] or text.lexicon.language.late_negation:
            ours = [token for token, match in zip(denied, found, strict=True) if not match]
            theirs = _residue(other, text, matcher)
            keyed = any(token.is_key for token in ours)
            if (not theirs and not keyed) or (len(shared) >= 2 * len(ours) and not _swapped(text, ours, other, theirs)):
                return True
    return False


def disagreement(
    older: Text, newer: Text, matcher: Matcher, *, changed: bool = False, one_slot: bool = False
) -> Disagreement | None:
    """How two statements exclude each other, if they plainly do.

    `changed`: the newer came as a correction. `one_slot`: the store itself put one in the other's place.
    This has only the two texts to go on, so it lets pass whatever could be true together.
    """
    ours, theirs = _residue(older, newer, matcher), _residue(newer, older, matcher)
    shared = [token for token in matcher.content(older) if newer.whole.has(token)]
    changed = changed or bool(newer.cues("changes"))
    if not shared or _different_people(older, newer, matcher) or _bygone(older) or _bygone(newer):
        return None
    if denies(older, newer, matcher) or denies(newer, older, matcher):
        narrowed = _qualifies(older, ours, newer) or _qualifies(newer, theirs, older)
        return None if narrowed or len(ours) + len(theirs) > len(shared) else _polarity(older, newer)
    if older.denials or newer.denials:
        return None
    if left := [token for token in _abandoned(newer) if older.whole.has(token)]:
        return Disagreement(surfaces(left), surfaces(theirs)) if theirs and len(ours) <= 1 else None
    first, second = _rival_slots(ours, theirs, matcher)
    rest_ours, rest_theirs = [t for t in ours if t not in first], [t for t in theirs if t not in second]
    if one_slot and ours and theirs:
        return Disagreement(surfaces(first or ours), surfaces(second or theirs))
    if not first and len(ours) <= 2 and len(theirs) <= 2 and _one_value(shared, matcher):
        first, second, rest_ours, rest_theirs = ours, theirs, [], []
    if not (first and second) or (rest_ours and rest_theirs) or len(rest_ours + rest_theirs) > 1 + changed:
        return None
    if _qualifies(older, rest_ours, newer) or _qualifies(newer, rest_theirs, older):
        return None
    if _exclusive(older, first, newer, second, shared, matcher, changed=changed):
        return Disagreement(surfaces(first), surfaces(second))
    return None


def rivalry(
    wrong: Text,
    wrong_detail: Sequence[Token],
    right: Text,
    right_detail: Sequence[Token],
    asked: Sequence[Token],
    matcher: Matcher,
) -> Disagreement | None:
    """How a memory behind a wrong answer contradicts one that holds the right fact.

    The user has said that the two details answer one question, so less is needed here than in `disagreement`.
    """
    if _different_people(wrong, right, matcher):
        return None
    if denies(wrong, right, matcher) or denies(right, wrong, matcher):
        return _polarity(wrong, right)
    left = _abandoned(right)
    ours = [found for token in wrong_detail if (found := wrong.whole.find(token)[1]) and not found.light]
    ours = [token for token in ours if not right.whole.has(token) or right.whole.find(token)[1] in left]
    theirs = [found for token in right_detail if (found := right.whole.find(token)[1]) and not found.light]
    theirs = [token for token in theirs if not wrong.whole.has(token)]
    if not ours or not theirs:
        return None
    rest_ours = [token for token in _residue(wrong, right, matcher) if token not in ours]
    rest_theirs = [token for token in _residue(right, wrong, matcher) if token not in theirs]
    shared = [token for token in matcher.content(wrong) if right.whole.has(token)]
    named = [token for token in rest_theirs if any(token.term == other.term for other in asked)]
    if _contrasting(rest_ours, rest_theirs, matcher) or _swapped(wrong, rest_ours, right, named):
        return None
    first, second = _rival_slots(ours, theirs, matcher)
    many = any(token.term in matcher.lexicon.many_values for token in shared) and not _one_value(shared, matcher)
    if first:
        related = shared or all(
            any(text.whole.has(token) for token in asked if not token.light) for text in (wrong, right)
        )
        contrary = bool(related) and not (many and not first[0].is_value)
    elif any(right.whole.find(token)[1] in left for token in ours):
        contrary = True
    else:
        contrary = not many and len(shared) >= max(1, min(len(rest_ours), len(rest_theirs)))
    return Disagreement(surfaces(first or ours), surfaces(second or theirs)) if contrary else None


def says_the_same(first: Text, second: Text, matcher: Matcher, asked: Text | None = None) -> bool:
    """Whether two texts are wordings of one thing. Words that both merely share with a query count for less."""
    ours, theirs = _residue(first, second, matcher), _residue(second, first, matcher)
    shared = [token for token in matcher.content(first) if second.whole.has(token)]
    if not shared or (any(token.is_key for token in ours) and any(token.is_key for token in theirs)):
        return False
    if _contrasting(ours, theirs, matcher) or denies(first, second, matcher) or denies(second, first, matcher):
        return False
    if not ours or not theirs:
        return len(ours) + len(theirs) <= len(shared)
    beyond = [token for token in shared if not (asked and asked.whole.has(token))]
    return bool(beyond) and len(shared) + len(beyond) >= len(ours) + len(theirs)


def _residue(text: Text, other: Text, matcher: Matcher) -> list[Token]:
    """What one text says and the other does not, apart from words that only mark a change or a denial."""
    cues = text.cues("changes") + text.cues("refusals")
    return [
        token
        for token in matcher.content(text)
        if not other.whole.has(token) and token.term != "longer" and not any(a <= token.start < b for a, b in cues)
    ]


def _rival_slots(ours: list[Token], theirs: list[Token], matcher: Matcher) -> tuple[list[Token], list[Token]]:
    """The tokens on each side that compete for one slot: values, else opposites, else names."""
    contrasts = matcher.lexicon.contrasts
    for rivals in (
        lambda a, b: a.is_value and comparable(a, b),
        lambda a, b: b.term in contrasts.get(a.term, ()),
        lambda a, b: all(matcher.is_name(token) for token in (a, b)),
    ):
        pairs = [(a, b) for a in ours for b in theirs if rivals(a, b)]  # type: ignore[no-untyped-call]
        if pairs:
            return [a for a in ours if any(a is x for x, _ in pairs)], [
                b for b in theirs if any(b is y for _, y in pairs)
            ]
    return [], []


def _exclusive(
    older: Text,
    first: list[Token],
    newer: Text,
    second: list[Token],
    shared: list[Token],
    matcher: Matcher,
    *,
    changed: bool,
) -> bool:
    """Whether the slot that two texts fill differently has room for only one."""
    single = _one_value(shared, matcher)
    if any(token.term in matcher.lexicon.many_values for token in shared) and not single:
        return False
    if first[0].is_value:
        slots = {
            "date" if token.kind is Kind.MONTH or token.role in ("day", "year") else (token.kind, token.role)
            for token in first
        }
        habit = first[0].kind is Kind.WEEKDAY and not (_defines(older) or _defines(newer))
        return changed or (len(slots) == 1 and not habit)
    if second[0].term in matcher.lexicon.contrasts.get(first[0].term, ()):
        return single or changed or _defines(older) or not _starts_with_owner(older, matcher)
    leads = [text.tokens[0] is tokens[0] for text, tokens in ((older, first), (newer, second))]
    if any(leads):
        return all(
            _word_after(text, tokens[-1]) in _COPULAS and _definite(text)
            for text, tokens, lead in zip((older, newer), (first, second), leads, strict=True)
            if lead
        )
    if not (_adjacent(older, first) and _adjacent(newer, second)):
        return False
    linked = word_before(older, first[0]), word_before(newer, second[0])
    if changed and (single or linked[0] == linked[1]):
        return True
    return linked[0] == linked[1] != "with" and (single or (linked[0] in _COPULAS and _definite(older)))


def _one_value(shared: list[Token], matcher: Matcher) -> bool:
    return any(token.term in matcher.lexicon.one_value for token in shared)


def _defines(text: Text) -> bool:
    return any(word in _COPULAS for _, word in text.small_words)


def _definite(text: Text) -> bool:
    words = {word for _, word in text.small_words}
    return "a" not in words and "an" not in words


def _starts_with_owner(text: Text, matcher: Matcher) -> bool:
    return text.tokens[0].term in matcher.owners


def _adjacent(text: Text, tokens: list[Token]) -> bool:
    places = [text.tokens.index(token) for token in tokens]
    return places[-1] - places[0] == len(places) - 1


def word_before(text: Text, token: Token) -> str:
    """The small word, other than an article, between a token and the one before it."""
    place = text.tokens.index(token)
    floor = text.tokens[place - 1].start if place else -1
    between = [word for start, word in text.small_words if floor < start < token.start]
    return next((word for word in reversed(between) if word not in ("a", "an", "the")), "")


def _word_after(text: Text, token: Token) -> str:
    place = bisect_left(text.small_words, (token.start, ""))
    return text.small_words[place][1] if place < len(text.small_words) else ""


def _qualifies(text: Text, extra: list[Token], other: Text) -> bool:
    """Whether extra words narrow a statement to another case: "garage rent", "for children", "overnight"."""
    for token in extra:
        place = text.tokens.index(token)
        following = text.tokens[place + 1] if place + 1 < len(text.tokens) else None
        modifies = following is not None and other.whole.has(following) and not word_before(text, following)
        noun = not token.surface.endswith(("s", "ed", "ly"))
        if token.is_key or token.term in text.lexicon.contrasts or (modifies and noun):
            return True
        if word_before(text, token) in _QUALIFYING:
            return True
    return False


def _swapped(first: Text, ours: list[Token], second: Text, theirs: list[Token]) -> bool:
    """Whether the texts have different words in the same place: "credit card" and "debit card"."""

    def places(text: Text, tokens: list[Token]) -> set[tuple[str, str]]:
        following = dict(zip(map(id, text.tokens), text.tokens[1:], strict=False))
        return {
            (word_before(text, after), after.term)
            for token in tokens
            if (after := following.get(id(token))) and not after.is_value
        }

    return not places(first, ours).isdisjoint(places(second, theirs))


def _contrasting(ours: list[Token], theirs: list[Token], matcher: Matcher) -> bool:
    return any(b.term in matcher.lexicon.contrasts.get(a.term, ()) for a in ours for b in theirs)


def _same_subject(denied: list[Token], text: Text, other: Text, matcher: Matcher) -> bool:
    """Whether a denial and an affirmation of the same words are about the same thing."""
    subject = [token for token in matcher.content(text) if token.clause == denied[0].clause and token not in denied]
    if subject and not any(other.whole.has(token) for token in subject):
        return not _residue(other, text, matcher)
    return True


def _different_people(first: Text, second: Text, matcher: Matcher) -> bool:
    def subject(text: Text) -> set[str]:
        opening = text.tokens[:3]
        kin = {token.term for token in opening if token.term in matcher.lexicon.relations}
        named = [token.term for token in opening if token.term in matcher.authors] if len(matcher.authors) > 1 else []
        return kin | set(named[:1])

    ours, theirs = subject(first), subject(second)
    return any(term not in second.whole.by_term for term in ours) or any(
        term not in first.whole.by_term for term in theirs
    )


def _abandoned(text: Text) -> list[Token]:
    """What a text says was left behind: "moved from Leeds", "instead of tea"."""
    if not text.cues("changes"):
        return []
    left: list[Token] = []
    for token in text.tokens:
        before = word_before(text, token)
        opens = before == "from" or text.folded[: token.start].endswith(("instead of ", "rather than "))
        previous = text.tokens[text.tokens.index(token) - 1]
        if opens or (left and previous is left[-1] and not before and previous.clause == token.clause):
            left.append(token)
    return [token for token in left if not token.light]


def _bygone(text: Text) -> bool:
    """Whether a text tells of the past, which cannot contradict the present."""
    if "born" in text.folded or text.cues("changes"):
        return False
    if text.cues("past"):
        return True
    verb = next((token for token in text.tokens[:2] if token.kind is Kind.WORD and not token.capital), None)
    verb = text.tokens[0] if text.tokens and text.tokens[0].surface.endswith("ed") else verb
    if text.lexicon.code != "en" or verb is None or word_before(text, verb) in _AUXILIARIES:
        return False
    return verb.surface.endswith("ed") or text.lexicon.is_irregular_past(verb.surface)


def _polarity(first: Text, second: Text) -> Disagreement:
    def wording(text: Text) -> tuple[str, ...]:
        cues = [text.folded[start:end] for spans in text.negations.values() for start, end in spans]
        return (f"{cues[0]} {' '.join(surfaces(text.denials[0][:3]))}",) if text.denials else ()

    return Disagreement(wording(first), wording(second))


def corrects(memory: Text, message: Text, matcher: Matcher) -> Disagreement | None:
    """How a later message takes back what a memory says. Talk is loose, so it must be marked as a change."""
    if (
        message.cues("hedges")
        or message.cues("additions")
        or _bygone(memory)
        or _different_people(memory, message, matcher)
    ):
        return None
    content = matcher.content(memory)
    shared = [token for token in content if message.stated.has(token)]
    if not shared or not message.cues("changes"):
        return None
    if denies(message, memory, matcher):
        return _polarity(memory, message) if 3 * len(shared) >= 2 * len(content) else None
    ours = _residue(memory, message, matcher)
    sentences = {token.sentence for token in message.stated.tokens if memory.whole.has(token) and not token.light}
    theirs = [
        token
        for token in _residue(message, memory, matcher)
        if token.sentence in sentences and message.stated.has(token)
    ]
    first, second = _rival_slots(ours, theirs, matcher)
    rest_ours, rest_theirs = [t for t in ours if t not in first], [t for t in theirs if t not in second]
    if (
        not first
        or len(rest_ours) >= len(shared)
        or len(rest_theirs) > 3
        or _contrasting(rest_ours, rest_theirs, matcher)
    ):
        return None
    if _swapped(memory, rest_ours, message, rest_theirs) or any(token.is_key for token in rest_ours):
        return None
    many = any(token.term in matcher.lexicon.many_values for token in shared)
    if many or not (first[0].is_value or _one_value(shared, matcher) or _defines(memory)):
        return None
    return Disagreement(surfaces(first), surfaces(second))
