"""Which of its words a text rules out, and which it plainly affirms. Most words of a hard sentence are neither."""

from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from whymem._judge.words.change import former_values
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Token
from whymem._judge.words.wording import word_before

_PASSIVE = frozenset({"be", "is", "are", "been"})
_WITHIN_A_PHRASE = frozenset({"", "or", "any", "as"})


class Ban(Struct, frozen=True):
    """What one negation rules out."""

    thing: list[Token]
    """The object, or the subject of a passive."""
    words: list[Token]
    """That, with the verb and the rest of the phrase."""


@lru_cache(maxsize=1024)
def bans(text: Text) -> list[Ban]:
    """A negation that is asked, doubted, conditional or doubled ("never without") rules nothing out."""
    found = []
    open_clauses = text.clauses_with("exceptions") | text.clauses_with("hedges") if text.negations else set()
    for clause, cues in text.negations.items():
        tokens = [
            token
            for token in text.tokens
            if token.clause == clause and not token.light and not any(a <= token.start < b for a, b in cues)
        ]
        parts = [next((token.part for token in tokens if token.start >= end), None) for _, end in cues]
        if clause not in open_clauses and not text.clauses[clause].asks:
            single = (cue for cue, part in zip(cues, parts, strict=True) if parts.count(part) == 1)
            found += [ban for cue in single if (ban := _ban(text, tokens, *cue)).thing]
    if text.cues("replacing") and (left := former_values(text)):
        found.append(Ban(left[-1:], left))
    return found


def binds(text: Text) -> bool:
    """Whether a text forbids or demands something."""
    return bool(bans(text) or text.cues("obligations"))


def _ban(text: Text, clause: list[Token], start: int, end: int) -> Ban:
    after = [token for token in clause if token.start >= end]
    # "Visitors without a badge" only says who is meant.
    if text.folded[start:end] == "without" and len(clause) - len(after) <= 2 < len(after):
        return Ban([], [])
    after = [token for token in after if token.part == after[0].part]
    phrase = [*after[:1], *takewhile(lambda token: word_before(text, token) in _WITHIN_A_PHRASE, after[1:])]
    passive = any(word in _PASSIVE and start - 4 <= at <= end + 1 for at, word in text.small_words)
    if text.lexicon.language.late_negation or not after or (passive and after[0].surface.endswith(("ed", "en"))):
        opening = max((at for at, word in text.small_words if word in ("that", "and") and at < start), default=0)
        subject = [token for token in clause if opening <= token.start < start]
        # "Keys must not be written to logs" does not ban keys.
        return Ban(subject if subject and len(after) < 2 else after[-1:], [*subject, *after])
    return Ban(phrase[-1:], after)


def affirmed(text: Text, token: Token, other: Text) -> Token | None:
    """The text's own word for a token of another, if each time that it is used nothing could stand for a denial."""
    uses = [use for use in text.tokens if use.term == token.term]
    if not uses:
        return None
    supposed = {text.clause_at(start) for start, word in text.small_words if word in ("if", "because", "since")}
    clauses = supposed | text.negations.keys() | {use.clause for use in uses if text.clauses[use.clause].asks}
    aversions = (start for start, end in text.cues("aversions") if text.folded[start:end] not in other.folded)
    parts = {next((near.part for near in text.tokens if near.start >= at), text.tokens[-1].part) for at in aversions}
    ruled_out = [word for ban in bans(text) for word in ban.words]
    return None if any(use in ruled_out or use.clause in clauses or use.part in parts for use in uses) else uses[0]


def goes_against(text: Text, other: Text) -> tuple[list[Token], bool]:
    """The words that `text` rules out and `other` affirms, and whether the very thing that it bans is among them."""
    banned = [word for ban in bans(text) for word in ban.words]
    # "Tea, and no green tea" does not rule tea out. The reason for a ban may name the thing again.
    reasons = text.clauses_with("background")
    kept = {token.term for token in text.tokens if token not in banned and token.clause not in reasons}
    words = [word for word in banned if word.term not in kept and affirmed(other, word, text)]
    most = any(sum(word in words for word in ban.words) > max(1, len(ban.words) / 2) for ban in bans(text))
    return words, most or any(2 * sum(word in words for word in ban.thing) >= len(ban.thing) for ban in bans(text))
