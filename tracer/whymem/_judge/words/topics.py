"""How many separate matters some texts are about."""

from collections.abc import Sequence

from whymem._judge.words.matcher import Matcher
from whymem._judge.words.wording import extra_words

_REFERRING = (
    "it",
    "its",
    "it's",
    "this",
    "that",
    "these",
    "those",
    "there",
    "they",
    "their",
    "he",
    "his",
    "she",
    "her",
)


def count_topics(matcher: Matcher, texts: Sequence[str], apart_from: str) -> int:
    """Texts that a shared word links are on one topic. The words of `apart_from` link nothing."""
    common = matcher.text(apart_from)
    topics: list[set[int]] = []
    read = [matcher.text(text) for text in texts]
    for index, text in enumerate(read):
        opening = next((word for start, word in text.small_words if text.tokens and start < text.tokens[0].start), "")
        # "It costs 120 euros" goes on with the text before it.
        if not (index and opening in _REFERRING) and (own := extra_words(text, common, matcher)):
            linked = [topic for topic in topics if any(read[other].whole.has(t) for other in topic for t in own)]
            topics = [*(topic for topic in topics if topic not in linked), {index}.union(*linked)]
    return len(topics)
