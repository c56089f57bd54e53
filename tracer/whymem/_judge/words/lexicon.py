"""One language's word lists, made ready for look-ups."""

import importlib
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property
from sys import intern

import Stemmer
from text_to_num import alpha2digit

from whymem._judge.words.languages import Language
from whymem._judge.words.languages.en import LANGUAGE as ENGLISH
from whymem._judge.words.phrases import Phrases

ANY_VALUE = "any value"
"""The match key of every number, date and code."""
_CJK = ("zh", "ja", "ko")
_CODES = (*_CJK, "ar", "de", "el", "es", "fr", "hi", "it", "nl", "pl", "pt", "ru", "sv", "tr")
_ACCENTED = [*range(0xC0, 0x250), *range(0x386, 0x3CF), *range(0x1E00, 0x1F00)]
_PLAIN = {code: unicodedata.normalize("NFD", chr(code))[0] for code in _ACCENTED} | {
    ord(accented): plain for accented, plain in zip("ёЁıłŁøØ’‘`−", "еЕilLoO'''-", strict=True)
}


def fold(text: str) -> str:
    """Lower case without accents. The length stays the same, so positions carry over."""
    return text.lower() if text.isascii() else text.translate(_PLAIN).lower()


class MatchKeys(dict[str, tuple[str, ...]]):
    """For each term a few short keys, of which it shares one with every term that could stand for it."""

    def __init__(self, likings: frozenset[str]) -> None:
        self._likings = likings

    def __missing__(self, term: str) -> tuple[str, ...]:
        if term >= "\u3000":
            keys = [term[start : start + 2] for start in range(max(1, len(term) - 1))]
        else:
            # Its start, the start of what follows an "un", and that of each part that may end a compound.
            starts = (0, *(2,) * term.startswith("un"), *range(4, len(term) - 3))
            keys = [term[start : start + 4] for start in starts if term[0] not in "#@"]
            keys += [ANY_VALUE] if len(term) == 1 or not term.isalpha() else []
        found = self[term] = tuple(map(intern, [*keys, "any liking"] if term in self._likings else keys))
        return found


class Lexicon:
    """Words to terms, and what is known about each term. English is understood beside any other language."""

    def __init__(self, code: str, language: Language) -> None:
        self.code = code
        self.language = language
        self.spaced = code not in ("zh", "ja")
        self._stemmer = Stemmer.Stemmer(language.stemmer or "english", 0)
        self._terms: dict[str, str] = {}
        self.terms_of_words: dict[str, Iterable[str]] = {}
        """What each word is indexed under. Every index in this language shares it."""
        self._own_stop = frozenset(fold(language.stop).split())
        self._bases = {form: group[0] for group in self._groups("irregular") for form in group[1:]}
        self.stop = self._own_stop | {word for word in ENGLISH.stop.split() if len(word) > 3 or word in ("the", "s")}
        self.first_person = frozenset(self.words("first_person"))
        self.possessives = frozenset(self.words("possessives"))
        self.second_person = frozenset(self.words("second_person"))
        self.breaks = frozenset(fold(language.breaks).split())
        self.joins = frozenset(fold(language.joins).split())
        self.light = self._term_set("light")
        self.likings = self._term_set("likings")
        self.match_keys = MatchKeys(self.likings)
        self.simple_words: dict[str, tuple[str, str | None, bool]] = {}
        """The written words that read alike wherever they stand, each as: folded, term if any, whether light."""
        self.months = self._numbered("months")
        self.weekdays = self._numbered("weekdays")
        self.units = {name: group[0] for group in self._groups("units") for name in group}
        self.numbers = {word: group[0] for group in self._groups("numbers") for word in group[1:]}

    def term(self, word: str) -> str:
        """The stem under which a folded word is compared."""
        term = self._terms.get(word)
        if term is None:
            base = self._bases.get(word, word)
            term = self._terms[word] = self.without_particle(base) or self._stemmer.stemWord(base)
        return term

    def is_plain(self, word: str) -> bool:
        """Whether a folded word is surely no month, weekday or number."""
        if len(word) < 2 or word in self.months or word in self.weekdays or word in self.numbers:
            return False
        return not self.language.numerals or alpha2digit(word, self.language.numerals, 0) == word

    def without_particle(self, word: str) -> str | None:
        """A Korean word less its ending; None for any other word."""
        if not "\uac00" <= word[0] <= "\ud7af":
            return None
        from whymem._judge.words.languages.cjk import KOREAN_PARTICLES

        return next((word[: -len(end)] for end in KOREAN_PARTICLES.split() if word[1:].endswith(end)), word)

    @cached_property
    def opposites(self) -> dict[str, frozenset[str]]:
        groups = [frozenset(map(self.term, group)) for group in self._groups("opposites")]
        terms = {term for group in groups for term in group}
        return {term: frozenset().union(*(group for group in groups if term in group)) - {term} for term in terms}

    @cached_property
    def relations(self) -> frozenset[str]:
        return self._term_set("relations")

    @cached_property
    def loose_relations(self) -> frozenset[str]:
        return self._term_set("loose_relations")

    @cached_property
    def periods(self) -> dict[str, int]:
        return {self.term(word): place for word, place in self._numbered("periods").items()}

    @cached_property
    def pleasantries(self) -> frozenset[str]:
        return self._term_set("pleasantries")

    @cached_property
    def day_offsets(self) -> tuple[Phrases, dict[str, int]]:
        days = {entry: place - 3 for entry, place in self._numbered("day_offsets").items()}
        phrases = Phrases(days, spaced=self.spaced)
        return phrases, {entry.replace("_", " "): offset for entry, offset in days.items()}

    def is_irregular_past(self, word: str) -> bool:
        return word in self.language.past_forms.split()

    def is_common(self, term: str) -> bool:
        """Whether the lists know this term as an ordinary word, which a capital does not make a name."""
        return term in self.light or term in self.likings or term in self.opposites or term in self.relations

    def _lists(self, name: str) -> list[str]:
        own: str = fold(getattr(self.language, name))
        return [own] if self.language is ENGLISH else [getattr(ENGLISH, name), own]

    def words(self, name: str) -> list[str]:
        """The entries of one of the language's lists."""
        *borrowed, own = self._lists(name)
        return [word for words in borrowed for word in words.split() if self._may_borrow(word)] + own.split()

    def _may_borrow(self, word: str) -> bool:
        return word not in self._own_stop and "*" not in word[:3]

    def _groups(self, name: str) -> list[list[str]]:
        return [words for text in self._lists(name) for group in text.split("|") if (words := group.split())]

    def _numbered(self, name: str) -> dict[str, int]:
        lists = self._lists(name)
        return {
            word: place
            for text in lists
            for place, group in enumerate(text.split("|"), 1)
            for word in group.split()
            if text is lists[-1] or len(word) > 3
        }

    def _term_set(self, name: str) -> frozenset[str]:
        return frozenset(map(self.term, self.words(name)))


@cache
def lexicon_for(code: str) -> Lexicon:
    if code not in _CODES:
        return Lexicon("en", ENGLISH)
    module = importlib.import_module(f"whymem._judge.words.languages.{'cjk' if code in _CJK else code}")
    return Lexicon(code, getattr(module, code.upper()))
