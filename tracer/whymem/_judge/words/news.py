"""Later talk beside an older memory: whether it announces a change, and whether another memory is the one meant."""

from functools import cached_property

from whymem._judge.questions import Passage
from whymem._judge.words.change import marks_change
from whymem._judge.words.dates import is_date
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import made_from
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable

_OTHERS = 4
_FEW_MEMORIES = 40


class News:
    """`told` is one matter of a later message: `newer` itself, or the message that `newer` was made from."""

    def __init__(self, matcher: Matcher, older: Passage, newer: Passage, told: Text) -> None:
        self.matcher, self.older, self.newer, self.told = matcher, older, newer, told
        self.stored = matcher.text(newer.text) if newer.is_memory else None
        self.old, self.new = matcher.text(older.text), self.stored or told
        self.announced = announces(told) or announces(self.new)

    @cached_property
    def subject(self) -> list[Token]:
        """Its words that the older memory has too, or that memory's source, which is in the speaker's own words."""
        source = made_from(self.matcher, self.older) or self.old
        words = (token for token in self.matcher.content(self.told) if not token.is_value)
        return [token for token in words if token.term in self.old.whole.by_term or token.term in source.whole.by_term]

    @cached_property
    def fits_another(self) -> bool:
        return fits_another(self.matcher, self.older, self.newer, self.told)

    @cached_property
    def fits_no_other(self) -> bool:
        """Whether no other memory is plainly on this matter, among so few that any of them might be."""
        if len(self.matcher.memories.texts) > _FEW_MEMORIES:
            return False
        words = {token.term: token for text in (self.told, self.new) for token in self.matcher.content(text)}
        for other in _other_memories(self.matcher, list(words.values()), self.old, self.new):
            shared = [token for token in other.whole.content if token.term in words and not token.is_value]
            if len(shared) + any(token.is_key for token in shared) >= max(2, min(3, len(other.whole.content) / 2)):
                return False
        return True


def announces(text: Text) -> bool:
    """Only by words that are seldom anything else: not "again", "not moving", or the "instead of" of a rule."""
    replacing = {start for start, _ in text.cues("replacing")}
    denied = {end + 1 for spans in text.negations.values() for _, end in spans}
    cues = [text.folded[start:end] for start, end in text.cues("changes") if start not in replacing | denied]
    if any(cue not in ("again", "actually") and (" " in cue or not cue.endswith("s")) for cue in cues):
        return True
    return bool(endings(text)) or (marks_change(text) and not text.cues("changes") and not replacing)


def endings(text: Text) -> list[tuple[int, int]]:
    """Where a text says that something is over. "Bo left" and "we left Acme" do, and "Bo left a note" does not."""

    def ends(start: int, end: int) -> bool:
        rest = text.folded[end : text.clauses[text.clause_at(start)].end]
        return text.folded[start:end] != "left" or len(rest.split()) < 2

    return [span for span in text.cues("endings") if ends(*span)]


def fits_another(matcher: Matcher, older: Passage, newer: Passage, said: Text) -> bool:
    """Whether what was said has more in common with a memory on another matter."""
    old, new = matcher.text(older.text), matcher.text(newer.text)
    texts = [said, new] if newer.is_memory else [said]
    values = [value for value in texts[-1].whole.values if _has_its_kind(old, value)]
    if newer.is_memory and (source := made_from(matcher, newer)) and matcher.share(new, source):
        texts.append(source)
    weighted = matcher.weighted(token for text in texts for token in matcher.content(text))
    detail = [token for token in matcher.content(old) if not any(text.whole.has(token) for text in texts)]

    def fit(*memory: Text) -> float:
        return sum(weight for token, weight in weighted if any(text.whole.has(token) for text in memory))

    ours = (fit(old) + fit(old, made_from(matcher, older) or old)) / 2
    return any(
        fit(other) > ours and 2 * sum(map(other.whole.has, detail)) < len(detail)
        for other in _other_memories(matcher, [token for token, _ in weighted], old, new)
        # A new value cannot be of a memory that has none of its kind.
        if not values or any(_has_its_kind(other, value) for value in values)
    )


def same_kind(old: Text, ours: Token, theirs: Token) -> bool:
    """Whether a new value could take the place of this one of the older text."""
    # The unit of "two business days" is not beside its number.
    units = (old.lexicon.units.get(token.surface.lower()) for token in old.tokens[ours.place + 2 : ours.place + 3])
    if ours.noun and theirs.unit and theirs.unit in units:
        return True
    # The unit of "5t" is not known.
    if theirs.kind is Kind.CODE and theirs.surface[0].isdigit() and ours.kind is Kind.NUMBER:
        return ours.role != "time" and not is_date(ours)
    if Kind.CODE in (ours.kind, theirs.kind):
        return ours.role == theirs.role is not None
    return ours.is_value and comparable(ours, theirs)


def _has_its_kind(memory: Text, value: Token) -> bool:
    return any(same_kind(memory, own, value) for own in memory.whole.values)


def _other_memories(matcher: Matcher, tokens: list[Token], old: Text, new: Text) -> list[Text]:
    """The memories that share most with these words, apart from those that were made from the same news."""
    texts, both = matcher.memories.texts, (old.source, new.source)
    found = matcher.memories.shortlist(matcher.weighted(tokens), _OTHERS, lambda index: texts[index] not in both)
    fresh = [token for token in tokens if token.is_key and not old.whole.has(token) and new.whole.has(token)]
    others = (matcher.text(texts[index]) for index in found)
    return [other for other in others if not (fresh and all(map(other.whole.has, fresh)))]
