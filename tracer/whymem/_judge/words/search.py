"""The shortlist's searches by words."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, zip_longest

from whymem._judge.words.bag import Bag
from whymem._judge.words.holders import read_fact
from whymem._judge.words.index import Index
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import sentences

Allowed = Callable[[int], bool] | None
_VALUE_WEIGHT = 0.2
_MOST_QUERIES = 6
_POOL = 3


def on_subject(matcher: Matcher, index: Index, text: str, limit: int, allowed: Allowed) -> list[int]:
    """A rival shares the subject and not the value. It may replace just one sentence of a long memory."""
    parts = sentences(text)
    rankings = []
    for part in [text, *parts[: _MOST_QUERIES * 2]] if len(parts) > 1 else [text]:
        weighted = matcher.weighed(matcher.text(part)).pairs
        query = [(token, weight * (_VALUE_WEIGHT if token.is_value else 1)) for token, weight in weighted]
        found = index.shortlist(query, _POOL * limit, allowed)
        rankings.append(found)
        if len(found) > limit and part is text:
            # Of many texts on the subject, a rival is one that says little else.
            whole = matcher.text(text).whole
            rankings.append(sorted(found, key=lambda other: -_subject_share(matcher, index.texts[other], whole)))
    return _interleaved(rankings, limit)


def _subject_share(matcher: Matcher, text: str, within: Bag) -> float:
    words = matcher.subject_words(text)
    return sum(map(within.has, words)) / (len(words) + 0.5)


def for_fact(
    matcher: Matcher, index: Index, fact: str, answer: str, question: str | None, limit: int, allowed: Allowed
) -> list[int]:
    """Searches by the asked detail, by each of its parts, and by the fact and the question whole."""
    claim = read_fact(matcher, fact, answer, question)
    queries = [claim.query(), *(part.query() for part in claim.parts[:_MOST_QUERIES])]
    queries.append(matcher.weighted(matcher.text(f"{fact}\n{question or ''}").tokens))
    return _interleaved([index.shortlist(query, limit, allowed) for query in queries], limit)


def with_missing_values(
    matcher: Matcher, memory: str, sources: Sequence[str], limit: int, allowed: Allowed
) -> list[int]:
    content = matcher.content(matcher.text(memory))
    topic = [(token, 0.1) for token in content if not token.is_value]
    missing = [
        token for token in content if token.is_key and not any(matcher.text(text).whole.has(token) for text in sources)
    ]
    messages = matcher.messages
    rankings = [
        [
            index
            for index in messages.shortlist([*topic, (token, 3.0)], 4, allowed)
            if matcher.text(messages.texts[index]).whole.has(token)
        ]
        for token in missing[:_MOST_QUERIES]
    ]
    return _interleaved(rankings, limit)


def _interleaved(rankings: Iterable[list[int]], limit: int) -> list[int]:
    merged = (index for index in chain.from_iterable(zip_longest(*rankings)) if index is not None)
    return list(dict.fromkeys(merged))[:limit]
