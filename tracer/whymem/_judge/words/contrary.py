"""Does a claim go against a memory?"""

from collections.abc import Sequence

from whymem._judge.questions import Reading, Says
from whymem._judge.words.compare import Comparison
from whymem._judge.words.denial import denies
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.stance import bans, binds, goes_against
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Token, comparable

_MOSTLY = 0.5


def read_contrary(
    matcher: Matcher, claim: Text, question: Text | None, memory: Text, backers: Sequence[Text]
) -> Reading | None:
    """Yes if the one affirms what the other rules out. A claim on the subject of a restriction is unsure.

    `backers` are the other memories that state the claim. The words that they account for show nothing here.
    """
    pair = Comparison(matcher, memory, claim)

    def own(tokens: list[Token]) -> list[Token]:
        return [t for t in tokens if t.term not in matcher.owners and not any(b.whole.has(t) for b in backers)]

    shared = own([token for token in pair.subject if claim.whole.find(token)[0] == 1])
    # A day or a number may be the very thing that is banned.
    banned = {token.term for ban in bans(memory) for token in ban.thing}
    shared += own([token for token in pair.shared if token.is_value and token.term in banned])
    if not shared:
        return None
    asked = [token for token in matcher.content(memory) if question and question.whole.find(token)[0] == 1]
    on_topic = len({token.term for token in (*shared, *asked)}) > 1
    telling = [token for token in shared if matcher.is_rare(token) and not _is_verb(token, claim)]
    words, the_thing = goes_against(memory, claim)
    avoids = bool(words) and claim.is_negative_at(claim.tokens, memory)
    if not words and not memory.is_negative_at(memory.tokens):
        words, the_thing = goes_against(claim, memory)
        words = words if the_thing and on_topic else []
    opposed = [token for token in shared if any(word.term == token.term for word in words)]
    negated = {token.term for text in (memory, claim) for denial in text.denials for token in denial}
    denied = any(token.term in negated for token in shared) and not pair.about_different_things
    denied = denied and (denies(memory, claim, matcher) or denies(claim, memory, matcher))
    # A claim that has more of the memory than what it bans, or any word of avoidance, may well be obeying it.
    heeded = len(shared) - len(opposed) > 1 or avoids
    pointed = on_topic or any(token in telling for token in opposed)
    if denied or (opposed and (pointed or the_thing)):
        alone = pointed and all(len(matcher.memories.places(token.term)) == 1 for token in opposed)
        plainly_denied = denied and pair.overlap > _MOSTLY and not pair.narrowed
        sure = not backers and (plainly_denied or bool(opposed and pointed and the_thing and not heeded))
        leans = not backers and (denied or alone or (on_topic and the_thing))
        return Reading(Says.YES if sure else Says.UNSURE, surfaces(opposed or shared), leans_yes=leans)
    if _heeds(claim, memory, shared) or matcher.share(claim, memory) > _MOSTLY or (backers and len(shared) < 2):
        return None
    other_value = any(comparable(ours, theirs) for ours in pair.ours if ours.is_value for theirs in own(pair.theirs))
    if binds(memory) and (on_topic or other_value) and (telling or len(shared) > 1):
        return Reading(
            Says.UNSURE, surfaces(shared), leans_yes=bool(telling and (asked or other_value)) and not backers
        )
    if other_value and len(shared) > 1 and pair.overlap > _MOSTLY and not pair.about_different_things:
        return Reading(Says.UNSURE, surfaces(shared))
    # Nothing backs what the claim says of a name or of what was asked, and this memory says something else of it.
    named = any(token.is_key or token.leads or token in asked for token in telling) or len(telling) > 1
    return Reading(Says.UNSURE, surfaces(shared)) if named and not backers else None


def _is_verb(token: Token, claim: Text) -> bool:
    """Whether the memory has a word as a participle, or the claim as the order or the promise that it opens with."""
    use = claim.whole.by_term.get(token.term)
    opens = use is not None and not use.place and not use.is_key and not use.leads and len(claim.tokens) > 1
    return not token.is_key and (token.surface.endswith(("ed", "en")) or (opens and not token.capital))


def _heeds(claim: Text, memory: Text, shared: list[Token]) -> bool:
    """Whether both speak against the words that they share."""
    theirs = [found for token in shared if (found := claim.whole.find(token)[1])]
    return memory.is_negative_at(shared) and claim.is_negative_at(theirs)
