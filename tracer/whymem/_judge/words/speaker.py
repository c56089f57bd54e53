"""Does a memory give to one person what its source said of another?"""

from whymem._judge.questions import Distortion
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.source_text import SourceText, taken
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import word_before


def other_speaker(memory: Text, number: int, source: SourceText, matcher: Matcher) -> Distortion | None:
    """The source tells of a sister or a friend, and the memory gives it to the speaker."""
    text = source.text
    shared = taken(memory, source, matcher)
    content = matcher.content(memory)
    if not content or not (2 * len(shared) >= len(content) or text.stated.has(content[-1])):
        return None
    if _parties_swapped(memory, text, matcher):
        return Distortion("parties", number, (memory.tokens[0].surface,), ())
    first_person = [start for start, word in text.small_words if word in matcher.lexicon.first_person]
    subject = memory.tokens[0]
    if swapped := _other_author(memory, source, shared, first_person, matcher):
        return Distortion("speaker", number, (subject.surface,), (swapped,))
    other = _third_party(memory, source, shared, matcher)
    if other is None or any(token.term in matcher.lexicon.relations for token in memory.tokens):
        return None
    # "My doctor says I have asthma" is about the speaker after all.
    if {token.clause for token in shared} & {text.clause_at(start) for start in first_person if start > other.start}:
        return None
    opening = other.start if matcher.lexicon.code in ("zh", "ja") else text.clauses[other.clause].start
    if any(opening <= start < text.clauses[shared[0].clause].end for start in first_person):
        return None
    if any(
        word in matcher.lexicon.possessives and other.start < start < shared[-1].start
        for start, word in text.small_words
    ):
        return None
    if subject.term not in matcher.owners and not _opens_with_verb(memory, text):
        return None
    if _is_possessive(memory, subject) != _owns_something(text, other):
        return None
    return Distortion("speaker", number, (subject.surface,), (other.surface,))


def _third_party(memory: Text, source: SourceText, shared: list[Token], matcher: Matcher) -> Token | None:
    """The relative or named person who is the subject of the sentence that the memory was taken from."""
    text, lexicon = source.text, matcher.lexicon
    before = [token for token in text.tokens if token.sentence == shared[0].sentence and token.start < shared[0].start]
    for token in before:
        opens = lexicon.code in ("zh", "ja") or all(
            other.light or other.term in matcher.owners
            for other in before
            if other.clause == token.clause and other.start < token.start
        )
        if not opens or memory.whole.has(token) or token.term in matcher.owners:
            continue
        owned = word_before(text, token) in lexicon.possessives or text.folded[token.start :].split()[1:3] == [
            "of",
            "mine",
        ]
        if token.term in lexicon.relations and (owned or not source.spoken or lexicon.code in ("ja", "ko", "ru", "zh")):
            return token
        same_clause = token.clause == shared[0].clause and text.clauses[token.clause].start + 2 > token.start
        if source.spoken and same_clause and token.leads and token is before[-1] and _is_person(text, token, matcher):
            return token
    return None


def _parties_swapped(memory: Text, source: Text, matcher: Matcher) -> bool:
    """ "I lent Sam" was stored as "Sam lent Ada", or the other way round."""
    if len(memory.tokens) < 3 or memory.lexicon.code != "en":
        return False
    first, verb, second = memory.tokens[:3]
    owner_first = first.term in matcher.owners
    other = second if owner_first else first
    if owner_first == (second.term in matcher.owners) or not matcher.is_name(other):
        return False
    if (
        word_before(memory, verb)
        or word_before(memory, second)
        or any(_is_possessive(memory, token) for token in (first, second))
    ):
        return False
    said = source.whole.by_term.get(verb.term)
    name, deed = other.surface.lower(), said.surface.lower() if said else None
    return deed is not None and (f"{name} {deed} me " if owner_first else f" i {deed} {name} ") in f" {source.folded} "


def _is_person(text: Text, token: Token, matcher: Matcher) -> bool:
    """A name at the start of a sentence, which the same message also calls him or her."""
    hedges = any(start == token.start for start, _ in text.cues("hedges"))
    return (
        not hedges
        and matcher.is_name(token)
        and any(word in ("he", "she", "him", "her", "his") for _, word in text.small_words)
    )


def _owns_something(text: Text, token: Token) -> bool:
    """ "My sister's birthday is ...", and not "my sister's taken up ..."."""
    following = text.tokens[token.place + 1 :][:1]
    verb = any(
        other.light or other.surface.endswith(("ed", "en", "ing")) or word_before(text, other) for other in following
    )
    return text.folded[token.start + len(token.surface) :].startswith("'") and not verb


def _is_possessive(text: Text, token: Token) -> bool:
    return text.folded[token.start + len(token.surface) :].startswith("'s")


def _opens_with_verb(memory: Text, source: Text) -> bool:
    """Whether a memory leaves its subject out, as "Plays the cello" does."""
    said = source.whole.find(memory.tokens[0])[1]
    opens = memory.tokens[0].start == 0 and memory.tokens[0].surface.endswith(("s", "ed"))
    before = source.tokens[max(0, said.place - 1)] if said else None
    follows = before is not None and (before.kind is Kind.NAME or before.term in source.lexicon.relations)
    return opens and said is not None and said.surface.islower() and follows


def _other_author(
    memory: Text, source: SourceText, shared: list[Token], first_person: list[int], matcher: Matcher
) -> str | None:
    """The author who said this of themselves, where the memory names another."""
    subject = memory.tokens[0]
    if not source.author or len(matcher.authors) < 2 or subject.term not in matcher.authors:
        return None
    author = matcher.text(source.author).tokens
    if not author or memory.whole.has(author[0]) or source.text.whole.has(subject):
        return None
    clause = source.text.clauses[shared[0].clause]
    mine = [start for start, word in source.text.small_words if word in matcher.lexicon.possessives]
    own = any(clause.start <= start < shared[0].start for start in first_person + mine)
    plural = any(word in ("we", "us", "our", "you", "your") for _, word in source.text.small_words)
    return source.author if own and not plural and 4 * len(shared) >= 3 * len(matcher.content(memory)) else None
