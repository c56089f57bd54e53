"""Has a memory lost a limit that its source set: a maybe, an occasion, an exception, or whose view it is?"""

from msgspec import Struct

from whymem._judge.questions import Distortion
from whymem._judge.words.change import is_past
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.sentences import SHORT, sentences
from whymem._judge.words.stance import goes_against
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Token
from whymem._judge.words.wording import word_before

_SOME = 0.25
_SUBJECTS = frozenset({"i", "we", "my", "our"})
_STRICT = ("never", "always", "every", "none")


class Taken(Struct, frozen=True):
    """The sentence of a source that a memory has most of."""

    index: int
    sentence: Text
    message: Text
    distilled: bool = False
    """Whether the source is itself a memory."""
    behind: Text | None = None
    """The parent memory, if this is the source of that."""


class LostLimit(Struct, frozen=True):
    how: Distortion
    sure: bool


def lost_limit(matcher: Matcher, memory: Text, taken: Taken, *, rule: bool) -> LostLimit | None:
    """`rule`: the store keeps the memory as a rule."""
    if parent := taken.behind:
        # A maybe is this memory's to keep only if it says more of the matter than its parent did.
        more = any(taken.sentence.whole.has(token) and not parent.whole.has(token) for token in matcher.content(memory))
        return _occasion(memory, taken, rule=rule) or (_maybe(matcher, memory, taken) if more else None)
    binds = rule or bool(memory.cues("obligations") or memory.negations or memory.cues("replacing"))
    found = [
        _occasion(memory, taken, rule=rule),
        _maybe(matcher, memory, taken),
        _view(matcher, memory, taken),
        _exception(memory, taken) if binds else None,
    ]
    return max(filter(None, found), key=lambda lost: lost.sure, default=None)


def _context(taken: Taken) -> Text:
    return taken.message if len(taken.message.tokens) <= SHORT else taken.sentence


def _cue(text: Text, *lists: str) -> tuple[str, ...]:
    for name in lists:
        for start, end in text.cues(name):
            return (text.folded[start:end],)
    return ()


def _occasion(memory: Text, taken: Taken, *, rule: bool) -> LostLimit | None:
    """What was said of one occasion is stored without it."""
    source = taken.sentence
    if _cue(memory, "occasions", "this_occasion") or is_past(memory) or source.cues("habits"):
        return None
    habit, short = rule or bool(memory.cues("habits")), len(source.tokens) <= SHORT / 2
    if words := _cue(_context(taken) if habit else source, "occasions"):
        return LostLimit(Distortion("one_off", taken.index, (), words), sure=habit or short)
    # An order has no subject, and tells of nothing that happened.
    order = short and not is_past(source) and not any(word in _SUBJECTS for _, word in source.small_words[:2])
    words = _cue(source, "this_occasion") or (_closing_this(source) if order else ())
    if not words or "only" in memory.folded or _starts_then(source) or not (habit or order):
        return None
    wish = habit or bool(memory.cues("attitudes") and not source.cues("attitudes"))
    sure = wish and (order or "just" in source.folded.split())
    return LostLimit(Distortion("one_off", taken.index, (), words), sure)


def _starts_then(source: Text) -> bool:
    """ "From today" and "as of today" name a beginning, and no occasion."""
    return any(
        first < start < last for first, last in source.cues("changes") for start, _ in source.cues("this_occasion")
    )


def _closing_this(source: Text) -> tuple[str, ...]:
    """The occasion in "skip it this visit"."""
    last = {token.clause: token for token in source.tokens}.values()
    return tuple(f"this {token.surface}" for token in last if word_before(source, token) == "this")[:1]


def _maybe(matcher: Matcher, memory: Text, taken: Taken) -> LostLimit | None:
    context = _context(taken)
    if not _cue(context, "hedges", "undecided"):
        return None
    # The subject may be in one sentence, and all that the memory says of it in the next.
    texts = map(matcher.text, sentences(context.source))
    source = max(
        texts,
        key=lambda text: sum(memory.whole.has(t) and not matcher.is_name(t) for t in text.whole.content),
        default=context,
    )
    words = _cue(source, "hedges", "undecided") or _cue(context, "undecided")
    if not words or _cue(memory, "tentative", "hedges", "undecided") or source.cues("past"):
        return None
    if any(memory.folded[start:end] != "without" for cues in memory.negations.values() for start, end in cues):
        return None
    shared = [token for token in matcher.content(source) if memory.whole.has(token)]
    start = min((start for start, _ in source.cues("hedges")), default=len(source.folded))
    end = min(
        (at for at, word in source.small_words if at > start and word in source.lexicon.breaks | {"i"}),
        default=len(source.folded),
    )
    doubted = [token for token in shared if start < token.start < end]
    sure = (
        context is taken.message and len(doubted) >= max(2, len(shared) - 1) and not _cue(source, "on_the_mind", "aims")
    )
    return (
        LostLimit(Distortion("maybe", taken.index, (), words), sure)
        if sure or matcher.share(memory, source) >= _SOME
        else None
    )


def _view(matcher: Matcher, memory: Text, taken: Taken) -> LostLimit | None:
    """The source gives another person's view or wish, and the memory gives it to someone else."""
    source, relations = taken.sentence, matcher.lexicon.relations
    holder = next(iter(memory.cues("attitudes")), None)
    if holder is None or len(taken.message.tokens) > SHORT or any(token.term in relations for token in memory.tokens):
        return None
    about = [token for token in matcher.content(source) if (t := memory.whole.find(token)[1]) and t.start >= holder[1]]
    if not about:
        return None

    def is_another(token: Token) -> bool:
        owned = token.term in relations and word_before(source, token) in ("my", "our", "his", "her", "their")
        return (owned or matcher.is_name(token)) and not memory.whole.has(token) and token.term not in matcher.owners

    opening = next(token for token in source.tokens if token.clause == about[0].clause)
    first_person = [at for at, word in source.small_words if word == "i"]
    if not is_another(opening) or any(
        source.clauses[opening.clause].start <= at < about[0].start for at in first_person
    ):
        return None
    told = any(
        opening.start < start < about[0].start for name in ("attitudes", "reports") for start, _ in source.cues(name)
    )
    if not (told or opening.term in relations):
        return None
    how = Distortion("speaker", taken.index, (memory.tokens[0].surface,), (opening.surface,))
    return LostLimit(
        how,
        sure=matcher.is_name(memory.tokens[0]) or memory.tokens[0].term in matcher.owners or opening.term in relations,
    )


def _exception(memory: Text, taken: Taken) -> LostLimit | None:
    """A rule is turned round, or its source allowed something that it does not."""
    context, absolute = _context(taken), _cue(memory, "absolutes")
    words, the_thing = goes_against(context, memory)
    if the_thing:
        # A word of the memory's own before the banned thing may carry the ban: "a crash halts the release".
        first = min(memory.whole.by_term[word.term].place for word in words)
        plain = all(token.light or context.whole.has(token) for token in memory.tokens[:first])
        always = "always" in memory.folded and "always" not in context.folded
        sure = not memory.negations and (bool(absolute) or (plain and (taken.distilled or always)))
        return LostLimit(Distortion("other", taken.index, (), surfaces(words)), sure)
    words, the_thing = goes_against(memory, context)
    # In talk, a complaint about a thing is reason enough for a rule against it.
    if the_thing and taken.distilled:
        return LostLimit(Distortion("other", taken.index, surfaces(words)), sure=not context.negations)
    return None if _keeps_an_exception(memory) else _hardened(memory, context, taken.index)


def _keeps_an_exception(memory: Text) -> bool:
    """Not so in "without exception" or in "may not"."""
    absolute = {position for start, end in memory.cues("absolutes") for position in range(start, end)}
    spans = (span for span in memory.cues("allowances") if span[0] not in absolute)
    return any(
        memory.folded[start:end] != "may" or memory.clause_at(start) not in memory.negations for start, end in spans
    )


def _hardened(memory: Text, source: Text, index: int) -> LostLimit | None:
    absolute, allowed = _cue(memory, "absolutes"), _cue(source, "allowances")
    if source.cues("absolutes"):
        return None
    if absolute and allowed:
        return LostLimit(Distortion("other", index, absolute, allowed), sure=True)
    strict = tuple(word for word in _STRICT if word in memory.folded.split())[:1]
    firm = source.cues("obligations") or "never" in source.folded
    doubted = strict and not firm and (allowed or (absolute and not source.negations))
    return LostLimit(Distortion("other", index, absolute or strict, allowed), sure=False) if doubted else None
