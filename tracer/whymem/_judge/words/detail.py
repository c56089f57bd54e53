"""The asked detail: what a fact has that the question and the wrong answer lack, and its parts."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from whymem._judge.words.bag import Bag
from whymem._judge.words.change import current_tokens, marks_change
from whymem._judge.words.dates import is_date
from whymem._judge.words.denial import denies, forbids
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import name_runs, word_before


def are_opposed(first: Text, second: Text, matcher: Matcher) -> bool:
    return any(forbids(one, other) or denies(one, other, matcher) for one, other in ((first, second), (second, first)))


def wanted_tokens(fact: Text, question: Text | None) -> list[Token]:
    """What a right fact says is so now. What was so before counts too, if the question is about the change."""
    asks_of_change = question is not None and (
        any(word == "from" for _, word in question.small_words)
        or any(question.folded[start:end] != "now" and end - start > 4 for start, end in question.cues("changes"))
        or (marks_change(fact) and "happened" in question.folded)
    )
    cues = fact.cues("changes")
    tokens = fact.tokens if asks_of_change else current_tokens(fact)
    tokens = [token for token in tokens if not fact.clauses[token.clause].asks] or tokens
    kept = [token for token in tokens if token.is_key or not any(start <= token.start < end for start, end in cues)]
    qualifiers = _qualifiers(fact) + ([] if asks_of_change else _date_of_change(fact, question))
    return [token for token in kept if token not in qualifiers] or tokens


def _date_of_change(fact: Text, question: Text | None) -> list[Token]:
    """The "in April" of "we moved to York in April", unless a date is what was asked."""
    dates = [token for token in fact.tokens if is_date(token) and token.kind is not Kind.WEEKDAY]
    if not dates or not any(token.is_key and token.start < dates[0].start for token in fact.tokens[1:]):
        return []
    since = any(word == "since" and start < dates[0].start for start, word in fact.small_words)
    asked = question is not None and any(word in ("when", "long", "date") for word in question.folded.split())
    return dates if since or (marks_change(fact) and word_before(fact, dates[0]) == "in" and not asked) else []


def _qualifiers(text: Text) -> list[Token]:
    """The names that only place the name before them, as in "Leeds, UK". In a list, each name counts."""
    if any(word in text.lexicon.joins for _, word in text.small_words):
        return []
    runs = name_runs(text)
    pairs = [(run[-1], following) for run, following in pairwise(runs)]
    placed = [after for last, after in pairs if text.folded[last.start + len(last.surface) : after[0].start] == ", "]
    listed = any(run[-1] is last for run in placed for last, after in pairs if after in placed)
    return [] if listed else [token for run in placed for token in run]


def split_parts(text: Text, detail: Sequence[Token]) -> list[list[Token]]:
    """By clause and by "and". The two ends of "from ... to ..." are parts too."""
    ranged = any(word == "from" for _, word in text.small_words)
    ends = [token.start for token in text.tokens if ranged and token.is_key and word_before(text, token) == "to"]
    ordered = sorted(detail, key=lambda token: token.start)
    return [
        list(group)
        for _, group in groupby(ordered, lambda token: (token.part, sum(end <= token.start for end in ends)))
    ]


def _is_the_speaker(token: Token, text: Text, matcher: Matcher) -> bool:
    """A name that opens a fact and that no memory has, in a store whose scope names nobody, is the user's own."""
    unnamed = matcher.owners <= {"user"} and token is text.tokens[0] and token.capital and token.leads
    return unnamed and any(
        other.is_key for other in text.tokens[2:] or text.tokens[1:] if other.start > len(token.surface) + 1
    )


def mere_subject(
    text: Text, detail: list[Token], question: Text | None, other: Text | None, matcher: Matcher
) -> Token | None:
    """The name that opens a fact, if it says whom the fact is about and is not itself what was asked."""
    first = detail[0] if detail else None
    if first is None or first is not text.tokens[0] or not first.leads or all(token.light for token in detail[1:]):
        return None
    if text.folded[first.start + len(first.surface) :].startswith("'s"):
        return first
    rival = other is not None and any(token.kind is Kind.NAME and not text.whole.has(token) for token in other.tokens)
    return None if rival or question or (other and other.tokens[:1] and matcher.is_name(other.tokens[0])) else first


def asked_detail(
    matcher: Matcher, text: Text, tokens: Sequence[Token], asked: list[Token], other: list[Token], *, opposed: bool
) -> list[Token]:
    """The tokens that neither the question nor the other text has, or failing that, that one of them lacks."""
    own = [token for token in tokens if token.term not in matcher.owners and not _is_the_speaker(token, text, matcher)]
    own = own or list(tokens)
    for known in ([*asked, *other], other, asked):
        given = Bag(known, matcher.lexicon)
        fresh = [token for token in own if not _is_given(token, text, given)]
        # Where one text denies the other, the detail is the denial, and all of the words go with it.
        if opposed:
            # The name that both open with only says whose fact it is.
            subject = next((run for run in name_runs(text) if not run[0].place and all(map(given.has, run))), [])
            rest = [token for token in own if token not in subject]
            return fresh if any(token.is_key for token in fresh) else rest or own
        if any(not token.light for token in fresh):
            return fresh
    return own


def _is_given(token: Token, text: Text, given: Bag) -> bool:
    strength, found = given.find(token)
    run = next((run for run in name_runs(text) if token in run), [])
    if len(run) > 1 and token is not run[0] and token.surface.isupper():
        # An acronym only completes the name before it.
        return bool(found) or given.has(run[0])
    if found is None:
        return False
    if len(token.term) == 1 and token.term > "\u3000":
        return _in_same_word(token, text, given)
    # "Green Energy" is not given by a text that speaks of energy.
    return (
        strength == 1 and (len(run) < 2 or found.surface[:1].isupper() or all(map(given.has, run)))
        if token.is_key
        else True
    )


def _in_same_word(character: Token, text: Text, given: Bag) -> bool:
    """A Han character is only part of a word, so one of its neighbours must be beside it there too."""
    beside = [
        (other.term, other.start - character.start)
        for other in text.tokens[max(0, character.place - 1) : character.place + 2]
        if abs(other.start - character.start) == 1
    ]
    starts = {(token.term, token.start) for token in given.tokens}
    return not beside or any(
        (term, start + shift) in starts for same, start in starts if same == character.term for term, shift in beside
    )
