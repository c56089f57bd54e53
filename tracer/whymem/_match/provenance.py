"""Which message did a memory come from?"""

from datetime import datetime

from msgspec import Struct

from whymem._match.dates import implied_dates, is_date
from whymem._match.matcher import Matcher
from whymem._match.speech import agrees
from whymem._match.text import Bag, Text

SUPPORTED = 0.2
"""The share of a memory from which a message speaks of its matter, whenever it was sent."""


class Weights(Struct):
    """What counts for a message, beside the share of the memory that it says."""

    recent: float = 0.3
    speaker: float = 0.2
    context: float = 0.4
    asked: float = 0.5
    not_own_words: float = 0.1


WEIGHTS = Weights()


class Prior(Struct, frozen=True, kw_only=True):
    """What is known of a message apart from its words."""

    recent: bool
    author: str | None
    role: str | None
    after_write: bool


def support(
    matcher: Matcher, memory: Text, message: Text, before: Text | None, at: datetime | None, prior: Prior
) -> tuple[float, float]:
    """How much of the memory the message says, read with the turn before it, and how likely a source it is."""
    weighted = matcher.weighted(memory.tokens)
    total = sum(weight for _, weight in weighted)
    if not total:
        return 0.0, 0.0
    stated = message.stated
    if any(is_date(token) for token, _ in weighted):
        stated = Bag(stated.tokens + implied_dates(message, at), stated.lexicon)
    replies = before is not None and (any(clause.asks for clause in before.clauses) or agrees(message))
    own = borrowed = 0.0
    for token, weight in weighted:
        strength = stated.find(token)[0] or WEIGHTS.asked * message.whole.find(token)[0]
        own += weight * strength
        if not strength and before is not None:
            borrowed += weight * before.whole.find(token)[0]
    share = (own + WEIGHTS.context * borrowed * (1 if replies else 0.5)) / total
    rank = share + WEIGHTS.recent * prior.recent - WEIGHTS.recent * prior.after_write
    rank += WEIGHTS.speaker * _names_author(matcher, memory, prior.author)
    return share, rank - WEIGHTS.not_own_words * (prior.role in ("assistant", "system"))


def _names_author(matcher: Matcher, memory: Text, author: str | None) -> bool:
    subject = next((token for token in memory.tokens if token.term in matcher.authors), None)
    return bool(subject and author and matcher.text(author).whole.has(subject))
