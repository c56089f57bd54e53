"""How alike two texts are: a pasted text and a record, a hit and its memory, or two wordings of one thing."""

import re
from collections.abc import Sequence

from whymem._judge.questions import Says
from whymem._judge.words.denial import denies
from whymem._judge.words.lexicon import Lexicon, fold
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import read_text
from whymem._judge.words.tokens import Kind
from whymem._judge.words.wording import QUALIFYING, extra_words, opposed, word_before

_RESEMBLES = 0.5
_SAME_WORDS = 0.72
_REWORDED = 0.9
_MOST_WORDS = 12
_CLOSE = 0.15
_VERBATIM = 0.9
_NEARLY_ALL = 0.95
_SAME_QUESTION = 0.6
_MENTIONS = 0.3
_UNRELATED = 0.1


def best_fits(
    matcher: Matcher, pasted: str, groups: Sequence[Sequence[str]], *, exactly: bool
) -> list[tuple[int, int]]:
    scored = [
        (score, group, index)
        for group, texts in enumerate(groups)
        for index, text in enumerate(texts)
        if (score := _likeness(matcher, pasted, text)) >= (_SAME_WORDS if exactly else _RESEMBLES)
    ]
    if not scored:
        return []
    top = max(scored)[0]
    # A message's words are often the closest, and still the memory made from it is what the user means.
    first = min(
        group for score, group, _ in scored if score >= top - _CLOSE * (2 if group and top >= _SAME_WORDS else 1)
    )
    ranked = sorted((entry for entry in scored if entry[1] == first), key=lambda entry: -entry[0])
    return [(group, index) for score, group, index in ranked if score >= ranked[0][0] - _CLOSE / 3]


def nearest(matcher: Matcher, text: str, others: Sequence[str]) -> list[int]:
    scores = [_likeness(matcher, text, other) for other in others]
    least = max(scores, default=0.0) - _CLOSE
    return sorted((index for index, score in enumerate(scores) if score and score >= least), key=lambda i: -scores[i])


def is_verbatim(matcher: Matcher, first: str, second: str) -> bool:
    ours, theirs = matcher.text(first), matcher.text(second)
    if _bare(first) == _bare(second):
        return True
    same_sense = bool(ours.negations) == bool(theirs.negations)
    return same_sense and min(matcher.share(ours, theirs), matcher.share(theirs, ours)) >= _VERBATIM


def is_duplicate(matcher: Matcher, one: str, other: str, query: str | None) -> bool:
    first, second = matcher.text(one), matcher.text(other)
    if not (shared := list(filter(second.whole.has, matcher.content(first)))):
        return False
    ours, theirs = extra_words(first, second, matcher), extra_words(second, first, matcher)
    if len(ours) + len(theirs) > 2 * len(shared) or all(any(token.is_key for token in own) for own in (ours, theirs)):
        return False
    if (
        any(opposed(a, b, matcher) for a in ours for b in theirs)
        or denies(first, second, matcher)
        or denies(second, first, matcher)
    ):
        return False
    # "To staging" and "to production" are two cases.
    links = [{word_before(text, token) for token in own} for text, own in ((first, ours), (second, theirs))]
    if links[0] & links[1] & {"to", *QUALIFYING} and len(ours + theirs) <= 4:
        return False
    if not ours or not theirs:
        return len(ours) + len(theirs) <= len(shared)
    beyond = [token for token in shared if not (query and matcher.text(query).whole.has(token))]
    return bool(beyond) and len(shared) + len(beyond) > len(ours) + len(theirs)


def repeats(matcher: Matcher, text: str, statement: str) -> bool:
    return matcher.share(matcher.text(statement), matcher.text(text)) >= _NEARLY_ALL


def is_fragment(pasted: str, text: str) -> bool:
    ours, theirs = _bare(pasted), _bare(text)
    return (
        bool(ours)
        and ours != theirs
        and (f" {ours} " in f" {theirs} " or ((len(ours) > 20 or not ours.isascii()) and ours in theirs))
    )


def is_query_for(matcher: Matcher, query: str, question: str) -> bool:
    return matcher.share(matcher.text(query), matcher.text(question)) >= _SAME_QUESTION


def same_question(matcher: Matcher, first: str, second: str) -> bool:
    return max(_likeness(matcher, first, second), _likeness(matcher, second, first)) >= _RESEMBLES


def mentions(matcher: Matcher, text: str, subject: str) -> Says:
    share = matcher.share(matcher.text(subject), matcher.text(text))
    return Says.YES if share >= _MENTIONS else Says.NO if share < _UNRELATED else Says.UNSURE


def _likeness(matcher: Matcher, given: str, stored: str) -> float:
    """1 for the very words, less for a rewording, and little if a value or name is another."""
    ours, theirs = _bare(given), _bare(stored)
    if ours == theirs:
        return 1.0 if ours or given.strip() == stored.strip() else 0.0
    if ours and (f" {ours} " in f" {theirs} " or (ours in theirs and (len(ours) > 20 or not ours.isascii()))):
        return 1.0 if len(ours) > 3 else _REWORDED
    first, second = matcher.text(given), matcher.text(stored)
    forward = matcher.share(first, second)
    score = _REWORDED * (0.8 * forward + 0.2 * matcher.share(second, first))
    if any(token.is_key and token.term not in matcher.owners and not second.whole.has(token) for token in first.tokens):
        score *= 0.7
    return score * (0.85 if bool(first.denials) != bool(second.denials) else 1)


def search_words(text: str, lexicon: Lexicon) -> tuple[str, ...]:
    """Beginnings of words that a like text would hold, for a store's own search."""
    words: list[str] = []
    for token in read_text(text, lexicon).tokens:
        for word in re.findall(r"[^\W_]+", token.surface.lower())[:1]:
            stem = word[: max(len(token.term), 4)] if token.kind is Kind.WORD and token.term[:3] == word[:3] else word
            words += [stem.removesuffix("y") if len(stem) > 4 else stem] * (word in text.lower() and not token.light)
    return tuple(sorted(dict.fromkeys(words), key=len, reverse=True)[:_MOST_WORDS]) or tuple(
        re.findall(r"[^\W_]+", text.lower())[:4]
    )


def _bare(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", fold(text[:100_000])))
