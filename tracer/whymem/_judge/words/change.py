"""What a text says is so now, and what it says was so before."""

from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import word_before
from whymem._model.memo import memoized

_LONGEST_RUN = 4
_NOT_A_SUBJECT = frozenset({"is", "are", "be", "am", "get", "gets", "being", "of", "for"})


def former_values(text: Text) -> list[Token]:
    """What a text says was left behind: "moved from Leeds", "instead of tea"."""
    changes, replaced = text.cues("changes"), [end for _, end in text.cues("replacing")]
    left: list[Token] = []
    for place, token in enumerate(text.tokens if replaced or (changes and "from" in text.words) else ()):
        before, previous = word_before(text, token), text.tokens[place - 1]
        follows = bool(left) and previous is left[-1] and not before and previous.clause == token.clause
        named = any(
            end <= token.start and (not place or previous.start < end) and text.clause_at(end - 1) == token.clause
            for end in replaced
        )
        if follows or named or (before == "from" and _is_move(text, token, changes)):
            left.append(token)
    return [token for token in left if not token.light]


def _is_move(text: Text, token: Token, changes: list[tuple[int, int]]) -> bool:
    """Whether a "from" belongs to a change: right after its verb, or paired with a "to"."""
    clause = text.clauses[token.clause]
    ends = [end for start, end in changes if clause.start <= start < token.start and text.folded[start:end] != "now"]
    paired = any(word == "to" and ends[0] < start < clause.end for start, word in text.small_words) if ends else False
    return paired or any(text.folded[end:].startswith(" from") for end in ends)


def current_tokens(text: Text) -> list[Token]:
    """What a text says is so now, without what it says was so before."""
    if not (text.cues("changes") or text.cues("replacing")):
        return text.tokens
    earlier = {text.clause_at(start) for start, end in text.cues("past") if end - start > 4}
    earlier = (earlier | text.clauses_with("endings")) - text.clauses_with("changes")
    left = former_values(text)
    # With no "to" after it, "from" governs the rest of its clause.
    rest = {token.clause: token.start for token in reversed(left) if "to" not in _small_after(text, token)}
    cues = text.cues("replacing")
    kept = [token for token in text.tokens if token.clause not in earlier and token not in left]
    kept = [token for token in kept if not any(start <= token.start < end for start, end in cues)]
    return [token for token in kept if token.start < rest.get(token.clause, len(text.folded))] or text.tokens


def _small_after(text: Text, token: Token) -> set[str]:
    return {word for start, word in text.small_words if token.start < start < text.clauses[token.clause].end}


@memoized
def marks_change(text: Text) -> bool:
    """Whether a text announces a change, if only by a "now"."""
    return bool(text.cues("changes")) or names_a_change(text)


def names_a_change(text: Text) -> bool:
    """Whether it does so outright: by a verb of change, by "instead of", or as "(something)ed ... to" a value."""
    spans = text.cues("changes")
    if text.cues("replacing") or any(" " in text.folded[start:end] for start, end in spans):
        return True
    if any(token.start == start and not token.light for start, _ in spans for token in text.tokens):
        return True
    if not text.whole.values:
        return False
    # "Is limited to 100" is a state.
    states = {text.clause_at(start) for start, word in text.small_words if word in ("is", "are", "be")}
    words = (token for token in text.tokens if token.kind is Kind.WORD and token.clause not in states)
    verbs = [token for token in words if token.surface.endswith("ed")]
    return any(
        value.clause == verb.clause and value.start > verb.start and is_target(text, value)
        for value in text.whole.values
        for verb in verbs
    )


def adds_a_fact(text: Text) -> bool:
    """Whether "also" or "too" outweighs a mere "now". It does not outweigh a verb of change."""
    return bool(text.cues("additions")) and not names_a_change(text)


def is_target(text: Text, token: Token) -> bool:
    """Whether a name or value follows "to", as a whole date does, and is not the end of a range."""
    before = text.tokens[token.place - 1] if token.place else None
    if before and not word_before(text, token) and before.clause == token.clause and before.is_key:
        return (
            is_target(text, before)
            if token.place < _LONGEST_RUN or not text.tokens[token.place - _LONGEST_RUN].is_key
            else False
        )
    ranged = before is not None and before.is_value and not any(word == "from" for _, word in text.small_words)
    return word_before(text, token) == "to" and not ranged


@memoized
def is_past(text: Text) -> bool:
    """Whether a text tells of something that happened, or of how things were."""
    return _past_verb(text) is not None or (bool(text.cues("past")) and not text.cues("changes"))


def _past_verb(text: Text) -> Token | None:
    words = [token for token in text.tokens[:6] if not token.is_value][:3]
    verb = next(
        (token for token in words if token.kind is Kind.WORD and not token.capital and token.term != "just"), None
    )
    verb = words[0] if words and words[0].surface.endswith("ed") and not words[0].leads else verb
    if text.lexicon.code != "en" or verb is None or word_before(text, verb) in _NOT_A_SUBJECT or words.index(verb) > 1:
        return None
    return verb if verb.surface.endswith("ed") or text.lexicon.is_irregular_past(verb.surface) else None
