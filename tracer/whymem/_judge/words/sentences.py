"""Cutting a text into sentences, and a long one down to those that matter."""

import re
from collections.abc import Iterator
from functools import lru_cache

from whymem._judge.questions import Passage
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import MOST_TEXTS_KEPT, Text

# Both patterns begin with plain characters, which lets the engine skip through a long text.
_BREAK = re.compile(
    r"[\n \t。！？；](?:(?<=[。！？；])(?P<mark>)|(?<=\n)\n*|(?:(?<=[.!?].)|(?<=[.!?][\"”’)].))(?<!\b[A-Z]\..)"
    r"(?<!\b(?:Mr|Ms|Dr|St|vs|No)\..)"
    r"(?<!\bno\..(?=\d))(?<!\bMrs\..)(?<!\.[a-z]\..)(?<!^\d\..)(?<!\s\d\..(?=[a-zä]))[ \t]*)",
    re.MULTILINE,
)
_MARKUP = re.compile(r"\*\*|```\w*|`|\n(?!\*\*)[ \t]*(?:[-*•>#]+|\d{1,2}[.)])[ \t]+")
_BODY = re.compile(r"\s*(?:(?:[-*•>#]+|\d{1,2}[.)])[ \t]+)?(.*\S)\s*", re.DOTALL)
_LONGEST_SENTENCE = 600
SHORT = 30
"""A text of more tokens is on so many matters that its words meet any other's by chance."""


def sentences(text: str) -> list[str]:
    """Each sentence, line or bullet, without its Markdown."""
    return list((_split_short if len(text) <= _LONGEST_SENTENCE else _split_long)(text))


def _split(text: str) -> list[str]:
    text = _MARKUP.sub(lambda found: "\n" if found[0][0] == "\n" else "", f"\n{text}")[1:]
    return [part for start, end in _between_breaks(text) if any(map(str.isalnum, part := text[start:end].strip()))]


_split_short, _split_long = lru_cache(MOST_TEXTS_KEPT)(_split), lru_cache(16)(_split)


def matters(matcher: Matcher, text: str) -> list[str]:
    """The runs of sentences between which a speaker turns to something else, with an "also" or a "by the way"."""
    runs: list[str] = []
    for sentence in sentences(text):
        read = matcher.text(sentence)
        aside = any(not start for start, _ in read.cues("asides")) or "also" in read.folded.split()[:3]
        runs.append(sentence if aside or not runs else f"{runs.pop()} {sentence}")
    return runs


def made_from(matcher: Matcher, memory: Passage) -> Text | None:
    """The matter of a short message that a memory was made from."""
    sources = (source.text for source in memory.before if source.speaker != "assistant")
    short = (source for source in sources if len(matcher.text(source).tokens) <= SHORT)
    parts = (matcher.text(part) for source in short for part in matters(matcher, source))
    return max(parts, key=lambda part: matcher.share(matcher.text(memory.text), part), default=None)


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence, line or bullet stands in the text, without the space and the bullet before it."""
    spans = [found.span(1) for start, end in _between_breaks(text) if (found := _BODY.fullmatch(text, start, end))]
    return [(start, end) for start, end in spans if any(map(str.isalnum, text[start:end]))]


def _between_breaks(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for found in _BREAK.finditer(text):
        yield start, found.start() if found["mark"] is None else found.end()
        start = found.end()
    yield start, len(text)


def rough_scores(matcher: Matcher, pieces: list[str], about: str) -> list[float]:
    """How much of a text's weight each piece holds, going by the beginnings of words. No piece is analysed."""
    stems = {token.surface.lower()[:5]: weight for token, weight in matcher.weighed(matcher.text(about)).pairs}
    scores, lowered = [0.0] * len(pieces), [piece.lower() for piece in pieces]
    for stem, weight in stems.items():
        for index in [index for index, piece in enumerate(lowered) if stem in piece]:
            scores[index] += weight
    return scores


def bare(text: str) -> str:
    """A text without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, text.casefold()))


def excerpt(matcher: Matcher, text: str, about: str, length: int) -> str:
    if len(text) <= length:
        return text
    size = min(length, _LONGEST_SENTENCE)
    pieces = [part[start : start + size] for part in sentences(text) for start in range(0, len(part), size)]
    scores = rough_scores(matcher, pieces, about)
    # What follows a sentence often completes it.
    scores = [score + before / 3 for score, before in zip(scores, [0.0, *scores], strict=False)]
    kept: list[int] = []
    for index in sorted(range(len(pieces)), key=lambda index: -scores[index]):
        length -= len(pieces[index])
        if length < 0 and kept:
            break
        kept.append(index)
    return " ".join(pieces[index] if not index or index - 1 in kept else f"… {pieces[index]}" for index in sorted(kept))
