"""Is a text about the person whom the fact is about?"""

from whymem._judge.words.bag import Bag
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text
from whymem._judge.words.wording import word_after, word_before

_PRONOUNS = ("she", "he", "you", "i")
_THIRD_PERSON = ("he", "she", "his", "her")


def about_a_third_party(fact: Text, text: Text, mentioned: Bag, matcher: Matcher) -> bool:
    """The fact is about the asker, and the text begins with a relative or a name that nobody mentioned."""
    lexicon, opening = matcher.lexicon, fact.folded.partition(" ")[0]
    names_owner = lexicon.term(opening or " ") in matcher.owners
    if not (opening in _PRONOUNS or names_owner) or len(matcher.authors) > 1:
        return False
    subject = next((token for token in text.tokens[:2] if token.term not in matcher.owners), None)
    if subject is None or mentioned.has(subject) or not lexicon.relations.isdisjoint(mentioned.by_term):
        return False
    if any(word in lexicon.first_person and start > subject.start for start, word in text.small_words):
        return False
    following = text.tokens[subject.place + 1 : 3]
    if subject.term in lexicon.relations:
        # In "her aunt Jo" and "her manager is Jo", the relation only says who Jo is.
        introduces = any(token.is_key and mentioned.has(token) and not word_before(text, token) for token in following)
        return not introduces and word_after(text, subject) not in ("and", "is")
    owner_known = names_owner or any(map(matcher.memories.places, matcher.owners))
    another = subject.leads and matcher.is_name(subject) and matcher.owners.isdisjoint(text.whole.by_term)
    return owner_known and another and any(map(mentioned.has, following[:1]))


def turns_to_another(memory: Text, said: Text, matcher: Matcher) -> bool:
    """The memory is about the user, who says "his ..." or "she ..." of somebody else."""
    about_user = bool(memory.tokens) and memory.tokens[0].term in matcher.owners and len(matcher.authors) < 2
    alone = matcher.lexicon.relations.isdisjoint(memory.whole.by_term) and not any(
        map(matcher.is_name, memory.tokens[1:])
    )
    return about_user and alone and said.folded.partition(" ")[0] in _THIRD_PERSON


def authors_named(bag: Bag, matcher: Matcher) -> set[str]:
    """The speakers whom some tokens name, where there are several."""
    return set(matcher.authors & bag.by_term.keys()) if len(matcher.authors) > 1 else set()


def about_another_author(text: Text, author: str | None, people: set[str], matcher: Matcher) -> bool:
    """Where several people speak, a text is about its author, or else about whom it names first."""
    named = matcher.text(author).tokens if author is not None else text.tokens
    person = next((token.term for token in named if token.term in matcher.authors), None)
    if author is None and text.tokens[1:2] and text.tokens[1].term in people:
        return False
    return bool(person and people) and person not in people
