"""The local functions on text: the shortlist's search, finding a pasted text, and spotting duplicates.

They are the same for every judge, and nothing here is ever sent to a model.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property
from heapq import nsmallest
from typing import Any

from whymem._judge.questions import Mistake, Passage, Says
from whymem._judge.words import (
    change,
    complaints,
    dates,
    edits,
    likeness,
    namesakes,
    provenance,
    quoting,
    search,
    stance,
    topics,
)
from whymem._judge.words.detect import detect_language
from whymem._judge.words.index import READ_ALL, Index
from whymem._judge.words.lexicon import Lexicon, lexicon_for
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.prefilter import ScopeSigns
from whymem._judge.words.provenance import Nearby, Support
from whymem._judge.words.sentences import bare, excerpt, sentences
from whymem._judge.words.speech import holds_facts

__all__ = [
    "Corpus",
    "Lookup",
    "Nearby",
    "StoredTexts",
    "Support",
    "bare",
    "corpus_tables",
    "is_field",
    "is_heading",
    "sentences",
]

Allowed = Callable[[int], bool]
_LANGUAGE_SAMPLE = 40
# In these, "I" and "me" stand for anyone who might ask.
_ANYONE = re.compile(r"\bhow (?:do|can|could|should|would|might) (?:i|we)\b|\b(?:me|us)\b")
_HEADING = re.compile(r"\s*(?:#+ [^\n:]*|[^\n]*:[*_\s]*|\S*/)\s*")
_FIELD = re.compile(r"[^\n:]{1,40}:[*_]*\s")


def is_heading(text: str) -> bool:
    """Whether a line of a note only introduces others, as a title, a label or a folder does."""
    return len(text) < 200 and bool(_HEADING.fullmatch(text))


def is_field(text: str) -> bool:
    """Whether a line is `label: value`."""
    return bool(_FIELD.match(text))


class StoredTexts(Sequence[str]):
    """The texts of records that are read one by one. `table` reads the `corpus_tables` of the first `size`."""

    def __init__(self, records: Sequence[Any], size: int, table: Callable[[str], bytes]) -> None:
        self._records, self.size, self.table = records, size, table

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, place: Any) -> Any:
        return self._records[place].text

    def __iter__(self) -> Iterator[str]:
        return (record.text for record in self._records)


def corpus_tables(memories: Sequence[str], messages: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """All that a `Corpus` draws from the whole of these texts, for a store to keep. It is in their own language."""
    from whymem._judge.words.stored_index import word_tables

    code = Corpus(memories, messages)._language
    yield "language", code.encode()
    for kind, texts in (("memory", memories), ("message", messages)):
        yield f"{kind} sample", json.dumps(nsmallest(_LANGUAGE_SAMPLE, texts, key=_sample_key)).encode()
        yield from ((f"{kind} {name}", data) for name, data in word_tables(texts, lexicon_for(code)))


def _index(kind: str, texts: Sequence[str], lexicon: Lexicon) -> Index:
    if not isinstance(texts, StoredTexts) or len(texts) <= READ_ALL or texts.table("language").decode() != lexicon.code:
        return Index(texts, lexicon)
    from whymem._judge.words.stored_index import StoredIndex

    return StoredIndex(texts, lexicon, texts.size, lambda name: texts.table(f"{kind} {name}"))


def _for_sample(kind: str, texts: Sequence[str]) -> Iterable[str]:
    if not isinstance(texts, StoredTexts):
        return texts
    return [*json.loads(texts.table(f"{kind} sample")), *map(texts.__getitem__, range(texts.size, len(texts)))]


def _sample_key(text: str) -> str:
    """The sample is chosen by content, so that the order of the rows cannot matter."""
    return text[-3:-12:-1]


class Corpus:
    """The texts of one slice, which show what is rare there and whose names are everywhere."""

    def __init__(
        self,
        memories: Sequence[str],
        messages: Sequence[str] = (),
        answers: Sequence[str] = (),
        *,
        owners: Iterable[str] = (),
        authors: Iterable[str] = (),
        bounded: bool = False,
    ) -> None:
        """`bounded`: a search has a fixed cost, and among very many texts may miss one with only common words."""
        self._bounded = bounded
        self._memories, self._messages, self._answers = memories, messages, answers
        self._owners, self._authors = list(owners), list(authors)
        self._lookups: dict[str, Lookup] = {}

    def lookup(self, texts: Iterable[str | None] = ()) -> "Lookup":
        """The look-ups for the language of these texts, or else of the slice."""
        code = detect_language(filter(None, texts), self._language) or self._language
        if code not in self._lookups:
            lexicon = lexicon_for(code)
            memories, messages = _index("memory", self._memories, lexicon), _index("message", self._messages, lexicon)
            memories.bounded = messages.bounded = self._bounded
            matcher = Matcher(lexicon, memories, messages, owners=self._owners, authors=self._authors)
            self._lookups[code] = Lookup(matcher, Index(self._answers, lexicon))
        return self._lookups[code]

    @cached_property
    def _language(self) -> str:
        texts = (*_for_sample("memory", self._memories), *_for_sample("message", self._messages))
        return detect_language(nsmallest(_LANGUAGE_SAMPLE, texts, key=_sample_key)) or "en"


class Lookup:
    """Searches give indexes into the corpus's lists of one `kind` (memory, message or answer), best first."""

    def __init__(self, matcher: Matcher, answers: Index) -> None:
        self.matcher = matcher
        """For the words judge alone."""
        self._indexes = {"memory": matcher.memories, "message": matcher.messages, "answer": answers}

    def like(self, kind: str, text: str, limit: int, allowed: Allowed | None = None) -> list[int]:
        """The texts that share most of this one's rare words."""
        return self._indexes[kind].shortlist(self.matcher.weighed(self.matcher.text(text)).pairs, limit, allowed)

    def duplicate_of(self, memory: str, allowed: Allowed) -> int | None:
        """A memory that is another wording of this one."""
        index = self.matcher.memories
        nearest = index.nearest(self.matcher.weighed(self.matcher.text(memory)).pairs, allowed)
        return nearest if nearest is not None and self.is_duplicate(memory, index.texts[nearest]) else None

    def contains(self, kind: str, part: str) -> bool:
        """Whether any text has these very characters in it."""
        return self._indexes[kind].contains(part)

    def on_subject(self, kind: str, text: str, limit: int, allowed: Allowed | None = None) -> list[int]:
        """The texts on the same subject, whatever values they give it."""
        return search.on_subject(self.matcher, self._indexes[kind], text, limit, allowed)

    def may_have_sure_rival(self, memory: Passage) -> bool:
        """Whether a search for its rivals could find one that words are sure of. This reads the whole scope once."""
        return self._signs.may_contradict(memory)

    @cached_property
    def _signs(self) -> ScopeSigns:
        return ScopeSigns(self.matcher)

    def for_fact(
        self, kind: str, fact: str, answer: str, question: str | None, limit: int, allowed: Allowed | None = None
    ) -> list[int]:
        """The texts likeliest to hold the right fact, or a part of it."""
        return search.for_fact(self.matcher, self._indexes[kind], fact, answer, question, limit, allowed)

    def with_missing_values(self, memory: str, sources: Sequence[str], limit: int, allowed: Allowed) -> list[int]:
        """The messages that have the names and values which a memory's sources lack."""
        return search.with_missing_values(self.matcher, memory, sources, limit, allowed)

    def likeliest_sources(
        self, memory: Passage, turns: Sequence[Nearby], siblings: Callable[[], Sequence[str]], previous: str | None
    ) -> list[Support]:
        """The turns that may be a memory's source, likeliest first.

        `siblings` gives the other memories of the same write, and `previous` is the text that this one replaced.
        """
        return provenance.likeliest_sources(self.matcher, memory, turns, siblings, previous)

    def closest(self, text: str, others: Sequence[str]) -> list[Support]:
        """Every other text, by how much of this one it says."""
        return provenance.closest(self.matcher, text, others)

    def adds_to(self, text: str, candidate: str, known: Sequence[str]) -> bool:
        """Whether the candidate has a word of the text that all the known texts lack."""
        read = self.matcher.text
        lacking = (
            token for token in self.matcher.content(read(text)) if not any(read(k).whole.has(token) for k in known)
        )
        return any(map(read(candidate).whole.has, lacking))

    def excerpt(self, text: str, about: str, length: int) -> str:
        """The sentences of a long text that bear most on another, within about this many characters."""
        return excerpt(self.matcher, text, about, length)

    def best_fits(
        self, pasted: str, groups: Sequence[Sequence[str]], *, exactly: bool = False
    ) -> list[tuple[int, int]]:
        """The texts that a user may have pasted, cut short or reworded, as (group, index). Earlier groups win ties."""
        return likeness.best_fits(self.matcher, pasted, groups, exactly=exactly)

    def reported_speech(self, complaint: str) -> str | None:
        """What a complaint says that the agent said, or None if the text reports nobody's words."""
        return complaints.reported_speech(self.matcher, complaint)

    def complained_of(self, complaint: str, turns: Sequence[tuple[str, str]]) -> list[int]:
        """The turns, each a question and its answer, that a complaint in a customer's own words fits best."""
        return complaints.complained_of(self.matcher, complaint, turns)

    def search_words(self, text: str) -> tuple[str, ...]:
        """Beginnings of words that a like text would hold, for a store's own search."""
        return likeness.search_words(text, self.matcher.lexicon)

    def nearest(self, text: str, others: Sequence[str]) -> list[int]:
        """The texts most like this one, however little that is."""
        return likeness.nearest(self.matcher, text, others)

    def is_verbatim(self, first: str, second: str) -> bool:
        """Whether two texts are one, but for case, punctuation or a small word."""
        return likeness.is_verbatim(self.matcher, first, second)

    def is_duplicate(self, first: str, second: str, query: str | None = None) -> bool:
        """Whether two texts are wordings of one thing. Words that both share with the query count for less."""
        return likeness.is_duplicate(self.matcher, first, second, query)

    def repeats(self, text: str, statement: str) -> bool:
        """Whether a text has all the words of a statement, whatever else it has."""
        return likeness.repeats(self.matcher, text, statement)

    def is_fragment(self, pasted: str, text: str) -> bool:
        """Whether a pasted text is a run of another's words, and not all of them."""
        return likeness.is_fragment(pasted, text)

    def is_query_for(self, query: str, question: str) -> bool:
        """Whether a search's query was made from a question."""
        return likeness.is_query_for(self.matcher, query, question)

    def explains_rewrite(self, memory: str, previous: str, source: Passage) -> bool:
        """Whether a source has something of what a rewrite added."""
        return provenance.explains_rewrite(self.matcher, self.matcher.text(memory), self.matcher.text(previous), source)

    def same_question(self, first: str, second: str) -> bool:
        return likeness.same_question(self.matcher, first, second)

    def mentions(self, text: str, subject: str) -> Says:
        """Whether a text speaks of a subject. No means that they have next to nothing in common."""
        return likeness.mentions(self.matcher, text, subject)

    def holds_facts(self, text: str) -> bool:
        """Whether a message says something that a memory could keep, and is no mere question, request or greeting."""
        return holds_facts(self.matcher.text(text), self.matcher)

    def is_about_user(self, question: str, answer: str) -> bool:
        """Whether a turn speaks of the one who asks. General knowledge needs no memory."""
        lexicon, (asked, answered) = self.matcher.lexicon, map(self.matcher.text, (question, answer))
        own, folded = lexicon.first_person | lexicon.possessives, _ANYONE.sub(" ", asked.folded)
        words = set(re.findall(r"\w+", folded))
        return (
            any(word in words or (word >= "\u3000" and word in folded) for word in own)
            or any(word in lexicon.second_person for _, word in answered.small_words if folded == asked.folded)
            or any(token.term in self.matcher.owners for token in (*asked.tokens, *answered.tokens))
        )

    def are_unrelated_fields(self, first: str, second: str) -> bool:
        """Whether both texts are `label: value`, with no word in common."""
        return bool(_FIELD.match(first) and _FIELD.match(second)) and not self._shared_and_other(first, second)[0]

    def share_little(self, first: str, second: str) -> bool:
        """Whether two texts differ in at least as many words as they share, names and values aside."""
        shared, other = self._shared_and_other(first, second)
        return other >= max(shared, 1)

    def _shared_and_other(self, first: str, second: str) -> tuple[int, int]:
        texts = self.matcher.text(first), self.matcher.text(second)
        ours, theirs = (
            {token.term: other.whole.has(token) for token in self.matcher.content(text) if not token.is_key}
            for text, other in (texts, texts[::-1])
        )
        return sum(ours.values()), sum(not shared for shared in (*ours.values(), *theirs.values()))

    def statement(self, text: str, fact: str) -> str:
        """The sentences of a text that say a fact, without those that say other things."""
        return edits.statement(self.matcher, text, fact)

    def without(self, text: str, mistake: Mistake, replacement: str | None) -> str | None:
        """The text with the wrong fact replaced. Empty if nothing is left, and None if a true fact could be lost."""
        return edits.without(self.matcher, text, mistake, replacement)

    def corrected(self, text: str, mistake: Mistake) -> str | None:
        """The wrong sentence with the right values put in, if each has one place to go."""
        return edits.corrected(self.matcher, text, mistake)

    def correction(self, source: str, mistake: Mistake) -> Callable[[str], str | None] | None:
        """What corrects the values that another text took from the source, if the mistake is in values."""
        return edits.correction(self.matcher, source, mistake)

    def says_all_of(self, text: str, other: str) -> bool:
        """Whether a text has every word of another, in the same sense."""
        return edits.says_all_of(self.matcher, text, other)

    def told_apart(self, names: Sequence[str], allowed: Allowed) -> int | None:
        """A message which shows that one of these names is used for two different things."""
        return namesakes.told_apart(self.matcher, names, allowed)

    def share_a_name(self, first: Sequence[str], second: Sequence[str]) -> bool:
        return namesakes.share_a_name(self.matcher, first, second)

    def joined_names(self, memory: str, sources: Sequence[str]) -> list[str]:
        """The names on which a memory joins different things from several sources."""
        return namesakes.joined_names(self.matcher, memory, sources)

    def look_alike(self, memory: str, names: Sequence[str]) -> str | None:
        """The name that a memory has in place of these, if it only looks like one of them."""
        return namesakes.look_alike(self.matcher, memory, names)

    def is_introduced(self, text: str, names: Sequence[str]) -> bool:
        """Whether a text says which one of that name it means."""
        return namesakes.is_introduced(self.matcher, text, names)

    def count_topics(self, texts: Sequence[str], apart_from: str = "") -> int:
        """How many groups the texts fall into, with no word between them but those of `apart_from`."""
        return topics.count_topics(self.matcher, texts, apart_from)

    def without_quotes(self, message: str, memories: Sequence[str]) -> str | None:
        """The rest of a message into which some of these memories were pasted. None if none was."""
        return quoting.without_quotes(message, memories)

    def marks_change(self, text: str) -> bool:
        """Whether a text announces that something has changed or ended."""
        return change.names_a_change(read := self.matcher.text(text)) or bool(read.negations)

    def is_restriction(self, text: str) -> bool:
        """Whether a text forbids or demands something."""
        return stance.binds(self.matcher.text(text))

    def has_relative_date(self, text: str) -> bool:
        return dates.has_relative_date(self.matcher.text(text))

    def counted_from_import(self, memory: str, source: str, said: datetime, imported: datetime) -> tuple[str, ...]:
        """The words of a date that was worked out from the day of import, and not from the day it was said."""
        return surfaces(dates.counted_from_import(self.matcher.text(memory), self.matcher.text(source), said, imported))
