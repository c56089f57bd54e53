"""Finding the words and phrases of a list in a text."""

import re
from collections.abc import Iterable
from sys import intern

_WORD = re.compile(r"[^\W_]+")
_AS_SPACES = "".join(character if character.isalnum() else " " for character in map(chr, range(128)))
_Entry = tuple[str, bool, bool]
"""Its letters, and whether a word may go on before them and after them."""


def words_of(folded: str) -> tuple[str, ...]:
    words = folded.translate(_AS_SPACES).split() if folded.isascii() else _WORD.findall(folded)
    return tuple(map(intern, words))


class Phrases:
    """A list of words and phrases to look for in folded text.

    Compiling these lists as patterns would cost more than the rest of a small trace.
    """

    def __init__(self, entries: Iterable[str], *, spaced: bool) -> None:
        self._spaced = spaced
        self._by_first_word: dict[str, list[_Entry]] = {}
        self._within_words: list[_Entry] = []
        self._gapped: list[re.Pattern[str]] = []
        for written in entries:
            core = written.strip("*").replace("_", " ")
            entry, first = (core, written.startswith("*"), written.endswith("*")), _WORD.match(core)
            if "*" in core:
                self._gapped.append(re.compile(r"\b" + re.escape(core).replace(r"\*", r"\w*") + r"\b"))
            elif first and (spaced or core[0].isascii()) and not (entry[1] or (entry[2] and first[0] == core)):
                self._by_first_word.setdefault(first[0], []).append(entry)
            else:
                self._within_words.append(entry)
        self._first_words = frozenset(self._by_first_word)

    def spans(self, folded: str, words: tuple[str, ...] = ()) -> list[tuple[int, int]]:
        """Where the entries occur, in order and without overlaps. `words` are the text's `words_of`."""
        found: list[tuple[int, int]] = []
        for pattern in self._gapped:
            found += map(re.Match.span, pattern.finditer(folded))
        possible, words = self._within_words, words or words_of(folded)
        if not self._first_words.isdisjoint(words):
            for word in self._first_words.intersection(words):
                possible = possible + self._by_first_word[word]
        for core, any_start, any_end in possible:
            if core not in folded:
                continue
            start = -1
            while (start := folded.find(core, start + 1)) >= 0:
                if span := self._whole(folded, start, start + len(core), any_start, any_end):
                    found.append(span)
        if len(found) < 2:
            return found
        kept: list[tuple[int, int]] = []
        for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
            if not kept or start >= kept[-1][1]:
                kept.append((start, end))
        return kept

    def _whole(self, text: str, start: int, end: int, any_start: bool, any_end: bool) -> tuple[int, int] | None:
        if not self._spaced and not text[start].isascii():
            return start, end
        first, last = start, end
        while first and text[first - 1].isalnum():
            first -= 1
        while last < len(text) and text[last].isalnum():
            last += 1
        return (first, last) if (any_start or first == start) and (any_end or last == end) else None
