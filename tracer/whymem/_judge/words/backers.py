"""Which candidates back a claim, and which go against it."""

from collections.abc import Sequence

from msgspec.structs import replace

from whymem._judge.questions import Claim, Passage, Reading, Readings, Says
from whymem._judge.words.contrary import read_contrary
from whymem._judge.words.facts import CLOSE, STATED, Fact, Match
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.speech import admissions
from whymem._judge.words.stance import binds, goes_against
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable

_QUOTED = 0.6
ECHOED = 0.4
"""The share of a memory from which a text draws on it."""
_PART = 0.9
_MOST_MEMORIES = 3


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
        if token.is_value and not text.whole.has(token) and (not is_count(token) or len(claim.words) < 4)
    ]
    has_value = any(token.is_value and not is_count(token) and text.whole.has(token) for token in claim.keys)
    if (quoted >= _QUOTED and not lacking) or (len(whole.words) > 2 and quoted >= ECHOED and not lacking):
        matches.append(replace(whole, detail=max(STATED, quoted * 0.8), score=max(STATED, quoted * 0.8)))
    elif (
        has_value
        and (whole.topic or len(whole.words) > 1)
        and not any(comparable(a, b) for a in lacking for b in text.whole.values if not claim.text.whole.has(b))
    ):
        matches.append(replace(whole, detail=STATED, score=STATED))
    return max(matches, key=lambda match: (match.score, match.detail))


def loosely_backed(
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
        chat = any(token.is_key for token in words) and all(map(is_count, lacking))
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


def split_by_memory(matcher: Matcher, claim: Claim, candidates: Sequence[Passage]) -> list[Claim]:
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


def find_contradictions(
    matcher: Matcher, claim: Text, question: Text | None, candidates: Sequence[Passage], backers: Readings
) -> Readings:
    if admissions(claim):
        return {}
    found, texts = {}, [matcher.text(candidate.text) for candidate in candidates]
    # "Never on Fridays" has the words of "Friday is fine".
    stating = {
        index
        for index, reading in backers.items()
        if (reading.sure or matcher.share(texts[index], claim) >= ECHOED)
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


def is_count(token: Token) -> bool:
    return token.kind is Kind.NUMBER and not token.role
