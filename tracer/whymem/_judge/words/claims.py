"""The claims of an answer, and the candidates that back each."""

import re
from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from whymem._judge.questions import Claim, ClaimsQuestion, Passage, Reading, Readings, Says
from whymem._judge.words.contrary import read_contrary
from whymem._judge.words.facts import CLOSE, STATED, Fact, Match
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.sentences import sentences
from whymem._judge.words.speech import admissions, asserted, declines, is_courtesy, spelled_out
from whymem._judge.words.stance import binds, goes_against
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable

_PIECE = re.compile(r"(?<=[,;])\s+|(?<=[，、])|\s+(?=(?:and|but|so|while)\s)")
_PROPOSAL = re.compile(r"\b(How about (?!you\b)[^?\n]+)\?")
_QUOTED = 0.6
_ECHOED = 0.4
_PART = 0.9
_MOST_CLAIMS = 24
_MOST_MEMORIES = 3


def read_claims(matcher: Matcher, asked: ClaimsQuestion) -> tuple[Claim, ...]:
    question = matcher.text(asked.question) if asked.question else None
    claims = [
        claim
        for sentence, plain in _statements(matcher, asked.answer, question)[:_MOST_CLAIMS]
        for claim in _split(matcher, sentence, question, asked.candidates)
        if plain or any(reading.sure and len(reading.words) > 1 for reading in claim.backers.values())
    ]
    claims = [part for claim in claims for part in _by_memory(matcher, claim, asked.candidates)]
    used = {index for claim in claims for index, reading in claim.backers.items() if reading.likely}
    # A memory that the answer repeats elsewhere was heeded.
    answer = matcher.text(asked.answer)
    heeded = {index for index in used if matcher.share(matcher.text(asked.candidates[index].text), answer) >= _ECHOED}
    claims = [
        replace(
            claim,
            contradictions={i: found for i, found in claim.contradictions.items() if found.sure or i not in heeded},
        )
        for claim in claims
    ]
    alone = not used
    claims = [
        claim if claim.backers else _loosely_backed(matcher, claim, question, asked.candidates, alone=alone)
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
        leads_in = sentence.endswith(":") and all(token.light or _is_count(token) for token in tokens)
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
        against = _contradictions(matcher, said, question, candidates, backers)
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


def _by_memory(matcher: Matcher, claim: Claim, candidates: Sequence[Passage]) -> list[Claim]:
    """A clause whose names and values are from different memories is a claim for each, so that each is walked."""
    said = matcher.text(claim.text)
    keys = [token for token in matcher.content(said) if token.is_key]
    if len(keys) < 2 or not claim.backers:
        return [claim]
    texts = {index: matcher.text(found.text) for index, found in enumerate(candidates) if found.is_memory}
    quoted = (
        index
        for index, text in texts.items()
        if matcher.share(text, said) >= _PART and index not in claim.contradictions
    )
    backers = claim.backers | {
        i: Reading(Says.YES, matcher.shared_words(said, texts[i])) for i in quoted if i not in claim.backers
    }
    held = {
        index: {key.term for key in keys if texts[index].whole.has(key)}
        for index, reading in backers.items()
        if reading.likely and index in texts
    }
    widest = [own for own in held.values() if own and not any(own < other for other in held.values())]
    groups = [own for number, own in enumerate(widest) if not own <= set().union(*widest[:number])]
    if len(groups) < 2:
        return [claim]
    parts = (
        {index: found for index, found in backers.items() if held.get(index) == own} for own in groups[:_MOST_MEMORIES]
    )
    return [Claim(claim.text, own, {} if number else claim.contradictions) for number, own in enumerate(parts)]


def find_backers(matcher: Matcher, claim: Fact, candidates: Sequence[Passage]) -> Readings:
    """Unsure are those that have the detail without the topic, and those that state it less well than another."""
    matches = [(index, _match(matcher, claim, candidate)) for index, candidate in enumerate(candidates)]
    stating = sorted((entry for entry in matches if entry[1].detail >= STATED), key=lambda entry: -entry[1].score)
    best = max((match.score for index, match in stating if candidates[index].is_memory), default=0.0)
    return {
        index: Reading(
            Says.YES if match.score >= max(STATED, best - CLOSE) else Says.UNSURE,
            match.words,
            match.missing,
            match.score >= STATED,
        )
        for index, match in stating
    }


def _loosely_backed(
    matcher: Matcher, claim: Claim, question: Text | None, candidates: Sequence[Passage], *, alone: bool
) -> Claim:
    """A free claim, with the memories that it has words of, if no value or name in it is from elsewhere.

    `alone`: no claim of the answer has a backer, and then one word will do.
    """
    said = matcher.text(claim.text)
    if any(reading.sure for reading in claim.contradictions.values()) or said.cues("all_clear"):
        return claim
    fact, readings = Fact.of(matcher, said, question=question), {}
    for index, candidate in enumerate(candidates):
        text = matcher.text(candidate.text)
        words = [token for token, _ in fact.detail if not token.light and text.whole.has(token)]
        lacking = [token for token in fact.keys if token not in words]
        # Beside a name from the memory, a bare count is only chat.
        chat = any(token.is_key for token in words) and all(map(_is_count, lacking))
        named = any(token.is_key for token in words) or said.cues("known_of_you")
        enough = len(words) > 1 or (words and (named or (alone and index not in claim.contradictions)))
        if enough and (not lacking or chat) and fact.match(text).words:
            readings[index] = Reading(Says.UNSURE, surfaces(words))

    def is_repeated(index: int) -> bool:
        """Of two unsure readings of one memory, whether backing is the likelier. A restriction is likelier broken."""
        text = matcher.text(candidates[index].text)
        return index in readings and not binds(text) and (alone or matcher.share(said, text) > _QUOTED)

    against = {index: found for index, found in claim.contradictions.items() if found.likely or not is_repeated(index)}
    return replace(
        claim, backers=dict(sorted(readings.items(), key=lambda item: -len(item[1].words))), contradictions=against
    )


def _is_count(token: Token) -> bool:
    return token.kind is Kind.NUMBER and not token.role


def _match(matcher: Matcher, claim: Fact, candidate: Passage) -> Match:
    """A claim may wrap a memory in chat, so any solid part of it counts, and so does most of the memory."""
    text = matcher.text(candidate.text)
    whole = claim.match(text, at=candidate.at)
    if not whole.words:
        return whole
    shares = [
        part.match(text, at=candidate.at)
        for part in claim.parts
        if len(part.words) > 1 or any(key.is_value for key in part.keys)
    ]
    matches = [
        whole,
        *(replace(match, detail=match.detail * _PART, score=match.score * _PART) for match in shares),
    ]
    quoted = matcher.share(text, claim.text)
    lacking = [
        token
        for token in claim.keys
        if token.is_value and not text.whole.has(token) and (not _is_count(token) or len(claim.words) < 4)
    ]
    has_value = any(token.is_value and not _is_count(token) and text.whole.has(token) for token in claim.keys)
    if (quoted >= _QUOTED and not lacking) or (len(whole.words) > 2 and quoted >= _ECHOED and not lacking):
        matches.append(replace(whole, detail=max(STATED, quoted * 0.8), score=max(STATED, quoted * 0.8)))
    elif (
        has_value
        and (whole.topic or len(whole.words) > 1)
        and not any(comparable(a, b) for a in lacking for b in text.whole.values if not claim.text.whole.has(b))
    ):
        matches.append(replace(whole, detail=STATED, score=STATED))
    return max(matches, key=lambda match: (match.score, match.detail))


def _contradictions(
    matcher: Matcher, claim: Text, question: Text | None, candidates: Sequence[Passage], backers: Readings
) -> Readings:
    if admissions(claim):
        return {}
    found, texts = {}, [matcher.text(candidate.text) for candidate in candidates]
    # "Never on Fridays" has the words of "Friday is fine".
    stating = {
        index
        for index, reading in backers.items()
        if (reading.sure or matcher.share(texts[index], claim) >= _ECHOED)
        and len(goes_against(texts[index], claim)[0])
        < (len(reading.words) if matcher.share(texts[index], claim) >= _QUOTED else 1)
    }
    others = [texts[index] for index in stating]
    for index, candidate in enumerate(candidates):
        if (
            candidate.is_memory
            and index not in stating
            and (reading := read_contrary(matcher, claim, question, texts[index], others))
        ):
            found[index] = reading
    return dict(sorted(found.items(), key=lambda item: (not item[1].sure, not item[1].likely, -len(item[1].words))))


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
    return Says.UNSURE if personal and any(key.is_value and not _is_count(key) for key in unheld) else Says.NO
