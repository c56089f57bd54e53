"""How two texts differ in their wording: what is left over, and what part it plays."""

import re
from bisect import bisect_left
from itertools import filterfalse, pairwise

from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._model.memo import memoized

QUALIFYING = frozenset({"for", "in", "at", "on", "during", "when", "with", "if", "para", "pour", "fur", "bei", "voor"})
COPULAS = frozenset({"is", "are", "es", "est", "ist", "e", "是"})
COPULA_SIGN = re.compile(" — |: | = |は")


def extra_words(text: Text, other: Text, matcher: Matcher) -> list[Token]:
    """What one text says and the other does not, apart from words that only mark a change or a denial."""
    own, cues = filterfalse(other.whole.has, matcher.content(text)), _cue_tokens(text)
    return [token for token in own if token not in cues] if cues else list(own)


@memoized
def _cue_tokens(text: Text) -> list[Token]:
    cues = text.cues("changes") + [span for spans in text.negations.values() for span in spans]
    return [token for start, end in cues for token in text.tokens if start <= token.start < end]


def word_before(text: Text, token: Token) -> str:
    """The small word, other than an article, between a token and the one before it."""
    place = token.place
    floor = text.tokens[place - 1].start if place else -1
    small = text.small_words
    between = small[bisect_left(small, (floor + 1, "")) : bisect_left(small, (token.start, ""))]
    for _, word in reversed(between):
        if word not in ("a", "an", "the"):
            return word
    return "is" if place and not between and COPULA_SIGN.search(text.folded, floor, token.start) else ""


def word_after(text: Text, token: Token) -> str:
    place = bisect_left(text.small_words, (token.start, ""))
    return text.small_words[place][1] if place < len(text.small_words) else ""


def qualifies(text: Text, extra: list[Token], other: Text) -> bool:
    """Whether extra words narrow a statement to another case: "garage rent", "for children", "overnight"."""
    for token in extra:
        place = token.place
        following = text.tokens[place + 1] if place + 1 < len(text.tokens) else None
        modifies = following is not None and other.whole.has(following) and not word_before(text, following)
        # A lone Han character is only part of a word, and says too little to narrow anything.
        noun = not token.surface.endswith(("s", "ed", "ly")) and not (len(token.term) == 1 and token.term > "\u3000")
        if token.is_key or token.term in text.lexicon.opposites or (modifies and noun):
            return True
        if word_before(text, token) in QUALIFYING:
            return True
    return False


def swapped(first: Text, ours: list[Token], second: Text, theirs: list[Token]) -> bool:
    """Whether the texts have different words in the same place: "credit card" and "debit card"."""

    def places(text: Text, tokens: list[Token]) -> set[tuple[str, str]]:
        following = dict(zip(map(id, text.tokens), text.tokens[1:], strict=False))
        return {
            (word_before(text, after), after.term)
            for token in tokens
            if (after := following.get(id(token))) and not after.is_value
        }

    return not places(first, ours).isdisjoint(places(second, theirs))


def crossed(first: Text, second: Text) -> bool:
    """Whether two texts have the same names and values in each other's places: "from A to B" and "from B to A"."""
    ours = _bindings(first)
    theirs = _bindings(second) if len(ours) > 1 else {}
    differing = [(ours[term], theirs[term]) for term in ours.keys() & theirs.keys() if ours[term] != theirs[term]]
    return any((other, one) in differing for one, other in differing)


@memoized
def _bindings(text: Text) -> dict[str, str]:
    """For each name or value, the "from" or "to" before it, or for a value the name that it follows."""
    found = {}
    for before, token in pairwise([None, *text.tokens]):
        if token and token.is_key and (link := word_before(text, token)) in ("from", "to"):
            found[token.term] = link
        elif token and before and token.is_value and link in COPULAS and not before.is_value:
            found[token.term] = before.term
    return found


def abbreviates(short: Token, long: Token) -> bool:
    """Whether a word is another with letters left out after the first."""
    letters = iter(long.surface.lower())
    return short.surface[0].lower() == long.surface[0].lower() and all(
        letter in letters for letter in short.surface.lower()
    )


def opposed(first: Token, second: Token, matcher: Matcher) -> bool:
    return second.term in matcher.lexicon.opposites.get(first.term, ())


def different_people(first: Text, second: Text, matcher: Matcher) -> bool:
    def subject(text: Text) -> set[str]:
        opening = text.tokens[:3]
        kin = {token.term for token in opening if token.term in matcher.lexicon.relations and token.kind is Kind.WORD}
        named = [token.term for token in opening if token.term in matcher.authors] if len(matcher.authors) > 1 else []
        return kin | set(named[:1])

    ours, theirs = subject(first), subject(second)
    return any(term not in second.whole.by_term for term in ours) or any(
        term not in first.whole.by_term for term in theirs
    )


def other_periods(first: Text, second: Text) -> bool:
    """Whether two texts count by different periods, such as a month and a year."""
    periods = [{text.lexicon.periods.get(token.term) for token in text.tokens} - {None} for text in (first, second)]
    return all(periods) and periods[0].isdisjoint(periods[1])


@memoized
def name_runs(text: Text) -> list[list[Token]]:
    """Each name, with all its words: "Seoul National University"."""
    runs: list[list[Token]] = []
    for token in text.tokens:
        following = text.tokens[token.place + 1 : token.place + 2]
        opens = token.capital and any(other.kind is Kind.NAME and _adjoins(token, other) for other in following)
        if token.kind is Kind.NAME and runs and _adjoins(runs[-1][-1], token):
            runs[-1].append(token)
        elif token.kind is Kind.NAME or opens:
            runs.append([token])
    return runs


def _adjoins(first: Token, second: Token) -> bool:
    return first.start + len(first.surface) + 1 == second.start and first.clause == second.clause
