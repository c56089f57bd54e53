"""A cheap condition that every sure contradiction meets, so that an audit can pass over most pairs unread.

Words say yes only to a denial, to an announced change, or to another value in much the same sentence. Each leaves signs
in a text, which are found once. A new way to say yes needs its signs here, or it is only unsure.
"""

from msgspec import Struct

from whymem._judge.questions import Passage
from whymem._judge.words.change import former_values, is_past, is_target, marks_change
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import sentences
from whymem._judge.words.text import Text, once_per_text, read_text
from whymem._judge.words.tokens import Token
from whymem._judge.words.wording import COPULA_SIGN, COPULAS, extra_words, word_before

# One word may differ beside the value, and the value may have plain words of its own.
_MOST_OTHER_WORDS = 2


class _Signs(Struct, frozen=True, kw_only=True, gc=False):
    """What a text shows in any of its sentences."""

    denials: tuple[list[Token], ...]
    former_values: tuple[Token, ...]
    announces: bool
    values: bool
    """Whether it has a value, a path, a channel, or a word with an opposite."""
    names: bool
    defines: bool


def may_contradict(matcher: Matcher, older: Passage, newer: Passage) -> bool:
    old, new = matcher.text(older.text), matcher.text(newer.text)
    if older.speaker == newer.speaker == "rule" or _rejects(matcher, old, new) or _takes_back(matcher, old, new, new):
        return True
    if not newer.is_memory:
        return False
    # A memory may leave out the news that its source broke.
    for source in newer.before:
        if _takes_back(matcher, old, new, matcher.text(source.text)):
            return True
    ours, theirs = _signs(old), _signs(new)
    values = ours.values and theirs.values
    if ours.defines or theirs.defines:
        defined = (name for text in (old, new) for name in _defined_names(text))
        competes = values or (ours.names and any(name.term not in matcher.owners for name in defined))
        return competes and (_opens_alike(matcher, old, new) or _is_alike(matcher, old, new))
    return values and not (_is_all_past(old) or _is_all_past(new)) and _is_alike(matcher, old, new)


def _takes_back(matcher: Matcher, old: Text, new: Text, news: Text) -> bool:
    """Whether the news, from which the newer text may have been made, could end or change the older."""
    told = _signs(news)
    if (told.denials or told.former_values) and _rejects(matcher, news, old):
        return True
    if not told.announces:
        return False
    if _signs(old).values and (told.values or _signs(new).values):
        return True
    return _signs(old).names and (_may_end_a_name(matcher, old, news) or _may_give_another_name(matcher, old, new))


def _may_end_a_name(matcher: Matcher, old: Text, news: Text) -> bool:
    """Whether the news has a word that points to the older text, which tells how things are."""
    shared = () if is_past(old) else (token for token in matcher.content(old) if token.term in news.whole.by_term)
    return any(matcher.is_rare(token) or len(matcher.memories.places(token.term)) <= 2 for token in shared)


def _may_give_another_name(matcher: Matcher, old: Text, new: Text) -> bool:
    if _has_target(new):
        return _shared(matcher, old, new) > 1 or _is_alike(matcher, old, new)
    if _is_all_past(old) and _is_all_past(new):
        return False
    if (_signs(old).defines or _signs(new).defines) and _shared(matcher, old, new) > 1:
        return True
    ours = _other_words(matcher, old, new)
    return ours <= 1 and ours + _other_words(matcher, new, old) <= 1


def _rejects(matcher: Matcher, text: Text, other: Text) -> bool:
    """A denial counts only if the other text has its first word, unless a negation may come last."""
    signs, late = _signs(text), text.lexicon.language.late_negation
    for denial in signs.denials:
        named = [token for token in denial if token.term not in matcher.owners]
        if any(map(other.whole.has, denial if late else (denial[0], *named[:1]))):
            return True
    return any(map(other.whole.has, signs.former_values))


def _opens_alike(matcher: Matcher, old: Text, new: Text) -> bool:
    """As two definitions of one thing do, however they go on."""
    openings = (token for part in _parts(old) for token in matcher.content(part)[:1])
    return any(map(new.whole.has, openings)) and _shared(matcher, old, new) > 1


def _is_alike(matcher: Matcher, old: Text, new: Text) -> bool:
    """Whether some sentence of the older has little that the newer lacks, beside names and values."""
    return _has_address(old) or _other_words(matcher, old, new) <= _MOST_OTHER_WORDS


def _other_words(matcher: Matcher, text: Text, other: Text) -> int:
    """The fewest plain words that a sentence of the text has, and the other lacks."""
    opposites = matcher.lexicon.opposites
    return min(
        sum(not (_may_be_name(token) or token.term in opposites) for token in extra_words(part, other, matcher))
        for part in _parts(text)
    )


def _shared(matcher: Matcher, old: Text, new: Text) -> int:
    return sum(map(new.whole.has, matcher.content(old)))


def _may_be_name(token: Token) -> bool:
    return token.is_key or token.capital


def _has_address(text: Text) -> bool:
    return "/" in text.folded or "#" in text.folded


def _parts(text: Text) -> list[Text]:
    """A text, and each of its sentences."""
    return [text, *(read_text(part, text.lexicon) for part in sentences(text.source) if part != text.source)]


def _announces(text: Text) -> bool:
    return marks_change(text) or bool(text.cues("endings"))


@once_per_text
def _signs(text: Text) -> _Signs:
    # Most texts have no cue at all, and their sentences need not be read apart.
    parts = _parts(text) if text.negations or _announces(text) else []
    opposites = not text.lexicon.opposites.keys().isdisjoint(text.whole.by_term)
    return _Signs(
        denials=tuple(denial for part in parts for denial in part.denied),
        former_values=tuple(token for part in parts for token in former_values(part)),
        announces=any(map(_announces, parts)),
        values=bool(text.whole.values) or opposites or _has_address(text),
        names=any(map(_may_be_name, text.tokens)),
        defines=any(word in COPULAS for _, word in text.small_words) or bool(COPULA_SIGN.search(text.folded)),
    )


@once_per_text
def _defined_names(text: Text) -> list[Token]:
    """The names that follow an "is", or open a sentence and so may stand before one."""
    return [
        token
        for part in _parts(text)
        for token in filter(_may_be_name, part.tokens)
        if token in part.whole.content[:1] or word_before(part, token) in COPULAS
    ]


@once_per_text
def _is_all_past(text: Text) -> bool:
    return all(map(is_past, _parts(text)))


@once_per_text
def _has_target(text: Text) -> bool:
    """Whether it goes "to" a name or a value."""
    return any(token.is_key and is_target(part, token) for part in _parts(text) for token in part.tokens)
