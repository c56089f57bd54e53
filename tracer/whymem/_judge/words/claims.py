"""Splitting an answer into its claims."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from whymem._judge.questions import Claim, ClaimsQuestion, Passage, Says
from whymem._judge.words.backers import (
    ECHOED,
    find_backers,
    find_contradictions,
    is_count,
    loosely_backed,
    split_by_memory,
)
from whymem._judge.words.facts import Fact
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import sentences
from whymem._judge.words.speech import admissions, asserted, declines, is_courtesy, spelled_out
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable

_PIECE = re.compile(r"(?<=[,;])\s+|(?<=[，、])|\s+(?=(?:and|but|so|while)\s)")
_PROPOSAL = re.compile(r"\b(How about (?!you\b)[^?\n]+)\?")
_MOST_CLAIMS = 24


def read_claims(matcher: Matcher, asked: ClaimsQuestion) -> tuple[Claim, ...]:
    question = matcher.text(asked.question) if asked.question else None
    claims = [
        claim
        for sentence, plain in _statements(matcher, asked.answer, question)[:_MOST_CLAIMS]
        for claim in _split(matcher, sentence, question, asked.candidates)
        if plain or any(reading.sure and len(reading.words) > 1 for reading in claim.backers.values())
    ]
    claims = [part for claim in claims for part in split_by_memory(matcher, claim, asked.candidates)]
    used = {index for claim in claims for index, reading in claim.backers.items() if reading.likely}
    # A memory that the answer repeats elsewhere was heeded.
    answer = matcher.text(asked.answer)
    heeded = {index for index in used if matcher.share(matcher.text(asked.candidates[index].text), answer) >= ECHOED}
    claims = [
        replace(
            claim,
            contradictions={i: found for i, found in claim.contradictions.items() if found.sure or i not in heeded},
        )
        for claim in claims
    ]
    alone = not used
    claims = [
        claim if claim.backers else loosely_backed(matcher, claim, question, asked.candidates, alone=alone)
        for claim in claims
    ]
    solid = [
        claim
        for claim in claims
        if claim.backers
        or claim.contradictions
        or _keys(matcher, claim.text, question)
        or _needs_a_memory(matcher, claim.text)
        or _has_substance(matcher, claim.text)
    ]
    claims = solid or ([Claim(" ".join(claim.text for claim in claims))] if claims else [])
    return tuple(replace(claim, about_asker=_about_asker(matcher, claim, asked, alone=alone)) for claim in claims)


def _statements(matcher: Matcher, answer: str, question: Text | None) -> list[tuple[str, bool]]:
    """The sentences that may assert something, and whether each plainly does. Questions and greetings do not."""
    whole = spelled_out(matcher.text(_PROPOSAL.sub(r"\1.", answer)), question)
    if declines(whole, question):
        return []
    unsure = bool(admissions(whole))
    found = []
    parts = [sentence for sentence in sentences(whole.source) if not is_courtesy(matcher.text(sentence))]
    for sentence in parts:
        text = matcher.text(sentence)
        tokens = [token for token in asserted(text, question) if token.term not in matcher.owners]
        # "Here you go:" and "Two things:" only lead in.
        leads_in = sentence.endswith(":") and all(token.light or is_count(token) for token in tokens)
        if tokens and not leads_in and not declines(text, question):
            # Beside an admission, what has no new value or name is mostly advice or apology.
            plain = not unsure or bool(_keys(matcher, sentence, question))
            found.append((sentence, plain and not (sentence.endswith(":") and len(parts) > 1)))
    return found or ([] if unsure or not parts else [(" ".join(parts), True)])


def _has_substance(matcher: Matcher, claim: str) -> bool:
    words = [token for token in matcher.content(matcher.text(claim)) if token.term not in matcher.lexicon.pleasantries]
    return len(words) > 2 and not claim.endswith(("!", ":"))


def _needs_a_memory(matcher: Matcher, claim: str) -> bool:
    """Whether a claim says that nothing stands in the way, or what the asker is like. Only a memory could show that."""
    text = matcher.text(claim)
    cues = text.cues("all_clear") + text.cues("known_of_you")
    rest = (token for token in matcher.content(text) if not any(start <= token.start < end for start, end in cues))
    return bool(cues) and any(rest) and not claim.endswith(":")


def _split(matcher: Matcher, sentence: str, question: Text | None, candidates: Sequence[Passage]) -> list[Claim]:
    """A sentence is one claim, unless its pieces have different memories behind them."""

    def read(text: str) -> Claim:
        said = matcher.text(text)
        fact = Fact.of(matcher, said, tokens=asserted(said, question), question=question)
        # One plain word is most of a short memory, and shows nothing where the claim says more besides.
        backers = {
            index: reading
            for index, reading in find_backers(matcher, fact, candidates).items()
            if len(reading.words) > 1 or len(reading.against) < 2 or fact.keys
        }
        against = find_contradictions(matcher, said, question, candidates, backers)
        backers = {
            index: reading for index, reading in backers.items() if not (index in against and against[index].sure)
        }
        return Claim(text.rstrip(",;，、"), backers, against)

    whole, pieces = read(sentence), _PIECE.split(sentence)
    if len(pieces) < 2 or len(pieces) > _MOST_CLAIMS:
        return [whole]
    first = next(iter(whole.backers), None)

    def behind(piece: Claim) -> int | None:
        sure = [index for index, reading in piece.backers.items() if reading.sure]
        if sure:
            return first if first in sure else sure[0]
        return -1 if not piece.backers and (piece.contradictions or _needs_a_memory(matcher, piece.text)) else None

    found = [behind(read(piece)) for piece in pieces]
    if not set(found) - {None, first} or (first is None and set(found) <= {None, -1}):
        return [whole]
    # A piece that nothing backs goes with the one before it.
    current = next(index for index in found if index is not None)
    groups = groupby(
        zip([current := current if index is None else index for index in found], pieces, strict=True),
        key=lambda pair: pair[0],
    )
    return [read(" ".join(piece for _, piece in group)) for _, group in groups]


def _keys(matcher: Matcher, claim: str, question: Text | None) -> list[Token]:
    tokens = (token for token in asserted(matcher.text(claim), question) if token.term not in matcher.owners)
    return [
        token for token in tokens if token.is_key and not token.light and not (question and question.whole.has(token))
    ]


def _about_asker(matcher: Matcher, claim: Claim, asked: ClaimsQuestion, *, alone: bool) -> Says:
    """`alone`: no claim of the answer has a backer, so all of it came from elsewhere."""
    question = matcher.text(asked.question) if asked.question else None
    texts = [matcher.text(candidate.text) for candidate in asked.candidates]
    unheld = [key for key in _keys(matcher, claim.text, question) if not any(text.whole.has(key) for text in texts)]
    if alone and unheld:
        # A draft that was ordered may invent its figures.
        ordered = question is not None and any(not start for start, _ in question.cues("commands"))
        # "A couple of days' warning" may be a memory's "two days' notice".
        words = [token for token in matcher.content(matcher.text(claim.text)) if not token.is_key]
        near = (text for text in texts if any(map(text.whole.has, words)))
        reworded = any(comparable(key, value) for text in near for value in text.whole.values for key in unheld)
        return Says.UNSURE if ordered or reworded else Says.YES
    if _needs_a_memory(matcher, claim.text):
        return Says.UNSURE
    text = matcher.text(claim.text)
    ours = (key for key in text.tokens if key.kind is Kind.NAME and any(other.whole.has(key) for other in texts))
    personal = any(word in matcher.lexicon.second_person for _, word in text.small_words) or any(ours)
    return Says.UNSURE if personal and any(key.is_value and not is_count(key) for key in unheld) else Says.NO
