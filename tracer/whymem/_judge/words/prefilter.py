"""A cheap condition that every sure contradiction meets, so that an audit can pass over most pairs unread.

Words say yes only to a denial, to an announced change, or to another value in much the same sentence. Each leaves signs
in a text, which are found once. A new way to say yes needs its signs here, or it is only unsure.
"""

from collections.abc import Iterator

from msgspec import Struct

from whymem._judge.questions import Passage
from whymem._judge.words.change import former_values, is_past, is_target, marks_change
from whymem._judge.words.lexicon import fold
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.phrases import Phrases
from whymem._judge.words.sentences import sentences
from whymem._judge.words.text import Text, read_text
from whymem._judge.words.tokens import Token
from whymem._judge.words.wording import COPULA_SIGN, COPULAS, extra_words, word_before
from whymem._model.memo import memoized

# One word may differ beside the value, and the value may have plain words of its own.
_MOST_OTHER_WORDS = 2
_SIGN_LISTS = ("negations", "refusals", "changes", "replacing", "endings")
# Past these, reading every text for its signs would cost more than the searches that it saves.
_MOST_NEWS = 50
_LONGEST_READ = 4000


class _Signs(Struct, frozen=True, kw_only=True, gc=False):
    """What a text shows, in whichever sentence."""

    denials: list[list[Token]]
    former_values: list[Token]
    announces: bool
    values: bool
    """Whether it has a value, a path, a channel, or a word with an opposite."""
    names: bool
    defines: bool


class ScopeSigns:
    """The signs of all the texts of a scope, by which a memory without any of its own needs no search for rivals.

    A memory that announces a change or defines a name is left out. It finds its rival by its own search.
    """

    def __init__(self, matcher: Matcher) -> None:
        self._matcher, lexicon = matcher, matcher.lexicon
        cues = Phrases((fold(entry) for name in _SIGN_LISTS for entry in lexicon.words(name)), spaced=lexicon.spaced)
        self._rejected: set[str] = set()
        self._news: list[Text] = []
        self._too_many = any(len(text) > _LONGEST_READ for text in matcher.messages.texts)
        for index in () if self._too_many else (matcher.messages, matcher.memories):
            for text in (matcher.text(text) for text in index.texts if cues.spans(fold(text))):
                self._rejected.update(*(lexicon.match_keys[token.term] for token in _rejected(matcher, text)))
                self._news += [text] if index is matcher.messages and _signs(text).announces else []
                if len(self._news) > _MOST_NEWS:
                    self._too_many = True
                    return

    def may_contradict(self, memory: Passage) -> bool:
        matcher, text = self._matcher, self._matcher.text(memory.text)
        if self._too_many or memory.speaker == "rule" or not self._rejected.isdisjoint(text.whole.keys):
            return True
        own = _signs(text)
        if own.denials or own.former_values or own.announces or own.values:
            return True
        return own.names and (
            (own.defines and _defines_a_name(matcher, text))
            or any(_signs(matcher.text(source.text)).announces for source in memory.before)
            or any(_takes_back(matcher, text, news, news) for news in self._news)
        )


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
        competes = values or (ours.names and (_defines_a_name(matcher, old) or _defines_a_name(matcher, new)))
        return competes and (_opens_alike(matcher, old, new) or _is_alike(matcher, old, new))
    return values and not (_is_all_past(old) or _is_all_past(new)) and _is_alike(matcher, old, new)


def _takes_back(matcher: Matcher, old: Text, new: Text, news: Text) -> bool:
    """Whether the news, from which the newer text may have been made, could end or change the older."""
    if _rejects(matcher, news, old):
        return True
    if not (told := _signs(news)).announces:
        return False
    if _signs(old).values and (told.values or _signs(new).values):
        return True
    return _signs(old).names and (_may_end_a_name(matcher, old, news) or _may_give_another_name(matcher, old, new))


def _may_end_a_name(matcher: Matcher, old: Text, news: Text) -> bool:
    """Whether the news has a word that points to the older text, which tells how things are."""
    shared = () if is_past(old) else (token for token in matcher.content(old) if token.term in news.whole.by_term)
    return any(matcher.is_rare(token) or matcher.is_in_few_memories(token) for token in shared)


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
    signs = _signs(text)
    return bool(signs.denials or signs.former_values) and any(map(other.whole.has, _rejected(matcher, text)))


def _rejected(matcher: Matcher, text: Text) -> Iterator[Token]:
    """A denial counts only if the other text has its first word, unless a negation may come last."""
    signs, late = _signs(text), text.lexicon.language.late_negation
    for denial in signs.denials:
        named = [token for token in denial if token.term not in matcher.owners]
        yield from denial if late else (denial[0], *named[:1])
    yield from signs.former_values


def _defines_a_name(matcher: Matcher, text: Text) -> bool:
    return any(name.term not in matcher.owners for name in _defined_names(text))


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


@memoized
def _signs(text: Text) -> _Signs:
    opposites = not text.lexicon.opposites.keys().isdisjoint(text.whole.by_term)
    return _Signs(
        denials=text.denied,
        former_values=former_values(text),
        announces=marks_change(text) or bool(text.cues("endings")),
        values=bool(text.whole.values) or opposites or _has_address(text),
        names=any(map(_may_be_name, text.tokens)),
        defines=any(word in COPULAS for _, word in text.small_words) or bool(COPULA_SIGN.search(text.folded)),
    )


@memoized
def _defined_names(text: Text) -> list[Token]:
    """The names that follow an "is", or open a sentence and so may stand before one."""
    return [
        token
        for part in _parts(text)
        for token in filter(_may_be_name, part.tokens)
        if token in part.whole.content[:1] or word_before(part, token) in COPULAS
    ]


@memoized
def _is_all_past(text: Text) -> bool:
    return all(map(is_past, _parts(text)))


@memoized
def _has_target(text: Text) -> bool:
    """Whether it goes "to" a name or a value."""
    return any(token.is_key and is_target(part, token) for part in _parts(text) for token in part.tokens)
