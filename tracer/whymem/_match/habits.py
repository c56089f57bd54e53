"""Rules and heuristics that pull opposite ways."""

from whymem._match.contrary import Disagreement, polarity
from whymem._match.matcher import Matcher
from whymem._match.text import Text
from whymem._match.tokens import Token
from whymem._match.wording import qualifies, residue, shared_there, swapped


def opposite_habits(first: Text, second: Text, matcher: Matcher) -> Disagreement | None:
    """How two rules or heuristics tell the agent to do opposite things in the same situation."""
    content = [matcher.content(text) for text in (first, second)]
    shared = [token for token in content[0] if second.whole.has(token)]
    if not shared or 2 * len(shared) < min(map(len, content)):
        return None
    ours = [token for token in first.tokens if not second.whole.has(token)]
    theirs = [token for token in second.tokens if not first.whole.has(token)]
    pairs = [(a, b) for a in ours for b in theirs if b.term in matcher.lexicon.contrasts.get(a.term, ())]
    flipped = _forbids(first, second) or _forbids(second, first)
    # Two opposites cancel: "light by day" agrees with "dark by night", and "never act" with "ask".
    one_opposite = len({a.term for a, _ in pairs}) == 1 or len({b.term for _, b in pairs}) == 1
    if not flipped and (not one_opposite or first.negations or second.negations):
        return None
    # A rule opens with its verb, which says what to do and not when.
    used = [*first.tokens[:1], *second.tokens[:1], *(token for pair in pairs for token in pair)]
    ours = [token for token in residue(first, second, matcher) if token not in used]
    theirs = [token for token in residue(second, first, matcher) if token not in used]
    if swapped(first, ours, second, theirs) or qualifies(first, ours, second) or qualifies(second, theirs, first):
        return None
    if flipped:
        return None if pairs and not _restates(pairs, first, second) else polarity(first, second)
    return (
        None
        if ours and theirs and len(ours + theirs) > len(shared)
        else Disagreement((pairs[0][0].surface,), (pairs[0][1].surface,))
    )


def _forbids(text: Text, other: Text) -> bool:
    return any(
        other.whole.has(denial[0]) and not other.is_negative_at(shared_there(text, other), text)
        for denial in text.denials_against(other)
    )


def _restates(pairs: list[tuple[Token, Token]], first: Text, second: Text) -> bool:
    """Whether the opposites only repeat the denial, and are not themselves what is denied."""
    denied = [token for denial in first.denials + second.denials for token in denial]
    return not any(token in denied for pair in pairs for token in pair)
