"""Does one text deny what another affirms?"""

from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Token
from whymem._judge.words.wording import extra_words, swapped


def denies(text: Text, other: Text, matcher: Matcher) -> bool:
    """Whether `text` denies something that `other` affirms."""
    for denial in text.denials_against(other):
        denied = [token for token in denial if token.term not in matcher.owners]
        found = [other.stated.find(token)[1] for token in denied]
        shared = [token for token in found if token]
        if not shared or other.is_negative_at(shared, text):
            continue
        if len(shared) == len(denied):
            if _same_subject(denied, text, other, matcher):
                return True
        elif found[0] or text.lexicon.language.late_negation:
            ours = [token for token, match in zip(denied, found, strict=True) if not match]
            theirs = extra_words(other, text, matcher)
            keyed = any(token.is_key for token in ours)
            if (not theirs and not keyed) or (len(shared) >= 2 * len(ours) and not swapped(text, ours, other, theirs)):
                return True
    return False


def forbids(text: Text, other: Text) -> bool:
    """Whether the first thing that `text` denies is affirmed in `other`. It asks less than `denies` does."""
    found = (other.stated.find(denial[0])[1] for denial in text.denials_against(other))
    return any(token is not None and not other.is_negative_at([token], text) for token in found)


def is_incidental(text: Text, other: Text) -> bool:
    """Whether each denial only gives a purpose or a condition: "to avoid queues", "if it is not open"."""
    starts = (text.negations[denial[0].clause][0][0] for denial in text.denials_against(other))
    before = (text.folded[text.clauses[text.clause_at(start)].start : start].split() for start in starts)
    return all("if" in words or (len(words) > 4 and words[-1] == "to") for words in before)


def _same_subject(denied: list[Token], text: Text, other: Text, matcher: Matcher) -> bool:
    """Whether a denial and an affirmation of the same words are about the same thing."""
    cues = text.negations[denied[0].clause]
    words = (token for token in matcher.content(text) if token.clause == denied[0].clause and token not in denied)
    subject = [token for token in words if token.start < cues[0][0]]
    if subject and not any(other.whole.has(token) for token in subject):
        return not extra_words(other, text, matcher)
    return True


def denial_words(text: Text, other: Text) -> tuple[str, ...]:
    """The words with which a text denies something, if it does."""
    for denial in text.denials_against(other):
        start = min(denial[0].start, text.negations[denial[0].clause][0][0])
        return (text.folded[start : text.clauses[denial[0].clause].end].strip(" .,;:!"),)
    return ()
