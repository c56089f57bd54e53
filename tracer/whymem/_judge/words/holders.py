"""Which candidates hold the right fact, and which claim of the wrong answer it corrects."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from whymem._judge.questions import (
    Claim,
    ClaimsQuestion,
    HoldersQuestion,
    Holding,
    Part,
    Passage,
    Reading,
    Readings,
    Says,
)
from whymem._judge.words.backers import find_backers
from whymem._judge.words.bag import Bag
from whymem._judge.words.change import current_tokens, marks_change
from whymem._judge.words.claims import read_claims
from whymem._judge.words.denial import denial_words, denies
from whymem._judge.words.detail import are_opposed, wanted_tokens
from whymem._judge.words.detect import detect_language
from whymem._judge.words.facts import CLOSE, ON_TOPIC, Fact, Match, states_already
from whymem._judge.words.limits import Taken, lost_limit
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import bare, made_from, matters
from whymem._judge.words.speech import admissions, asserted, spelled_out
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, comparable
from whymem._judge.words.wording import crossed, different_people

# The share of the detail from which a text has it in full, has most of it, and has some of it.
_FULL, _MOST, _SOME = 0.8, 0.55, 0.3
_SAID = 0.4
_LISTED = re.compile("[;；]")
_KIN = 0.5
"""The share of a memory's words that shows it to be made from a message."""
_AS_GOOD = 0.25
"""How much less of the detail than the best text a memory may have before it has left the detail out."""


def read_fact(matcher: Matcher, fact: str, answer: str, question: str | None) -> Fact:
    # A part that the answer has letter for letter is no part of what it lacks, however it is spaced.
    lacking = [part for part in _LISTED.split(fact) if len(letters := bare(part)) < 4 or letters not in bare(answer)]
    fact = ";".join(lacking) or fact
    text, asked = matcher.text(fact), matcher.text(question) if question else None
    other = spelled_out(matcher.text(answer), asked) if answer else None
    return Fact.of(matcher, text, tokens=wanted_tokens(text, asked), question=asked, other=other)


def read_holders(matcher: Matcher, asked: HoldersQuestion) -> Holding:
    question = matcher.text(asked.question) if asked.question else None
    answer, fact = spelled_out(matcher.text(asked.answer), question), matcher.text(asked.fact)
    if asked.answer and states_already(answer, fact, question, matcher):
        return Holding(())
    corrects = _corrected_claim(matcher, asked, answer, question)
    wrong = {index for index, reading in (corrects.backers if corrects else {}).items() if reading.likely}
    wrong |= {index for index, candidate in enumerate(asked.candidates) if candidate.text == asked.answer}
    whole = read_fact(matcher, asked.fact, asked.answer, asked.question)
    readings = _read(matcher, whole, asked.candidates, wrong)
    parts = [Part(asked.fact, readings)]
    if not any(
        found.says is Says.YES and not found.against and asked.candidates[i].is_memory for i, found in readings.items()
    ):
        read = [
            Part(_as_typed(part), _read(matcher, part, asked.candidates, wrong))
            for part in _asked_parts(whole, question)
        ]
        # Of several parts one will always match badly by chance, so a part is followed only if it is plainly somewhere.
        plain = [part for part in read if any(found.says is Says.YES for found in part.holders.values())]
        parts = plain or (parts if any(found.likely for found in readings.values()) else read) or parts
    return Holding(tuple(parts), corrects)


def _as_typed(part: Fact) -> str:
    """The part's words, each whole from space to space: a piece of a secret could not be masked."""
    typed = [word for word in part.text.source.split() if any(piece in word for piece in part.words)]
    return " ".join(typed) or part.text.source


def _corrected_claim(matcher: Matcher, asked: HoldersQuestion, answer: Text, question: Text | None) -> Claim | None:
    """The claim that has most to do with the right fact, without being a part of it."""
    fact = matcher.text(asked.fact)
    # The memories come first among the candidates, so their indexes stay as they are.
    memories = tuple(candidate for candidate in asked.candidates if candidate.is_memory)
    best: tuple[float, Claim, Fact] | None = None
    for claim in read_claims(matcher, ClaimsQuestion(asked.answer, asked.question, memories)):
        text = matcher.text(claim.text)
        if (wrong := wrong_detail(matcher, text, fact, question, unsure=bool(admissions(answer)))) is None:
            continue
        behind = [matcher.text(memories[index].text) for index, reading in claim.backers.items() if reading.likely]
        score = (
            any(comparable(ours, theirs) for ours in wrong.keys if ours.is_value for theirs in fact.whole.values)
            + are_opposed(text, fact, matcher)
            + 2 * matcher.share(fact, text)
            + max((matcher.share(fact, memory) + 0.5 for memory in behind[:1]), default=0.0)
            + (matcher.share(question, text) / 2 if question else 0.0)
        )
        if best is None or score > best[0]:
            best = score, claim, wrong
    backers = find_backers(matcher, best[2], memories) if best else {}
    # A memory behind the rest of the claim is not behind a value that it lacks.
    if best and not backers and (best[2].opposed or not best[2].keys):
        backers = best[1].backers
    if not any(reading.likely for reading in backers.values()):
        # A rule that forbids the right thing was obeyed, though the answer never quotes it.
        rules = (
            index
            for index, rule in enumerate(memories)
            if rule.speaker == "rule" and denies(matcher.text(rule.text), fact, matcher)
        )
        if obeyed := {
            index: Reading(Says.UNSURE, denial_words(matcher.text(memories[index].text), fact), leans_yes=True)
            for index in rules
        }:
            return Claim(asked.answer, obeyed)
    return Claim(best[1].text, backers) if best else None


def wrong_detail(
    matcher: Matcher, claim: Text, fact: Text, question: Text | None, *, unsure: bool = False
) -> Fact | None:
    """What a claim asserts beyond the question and the right fact.

    `unsure`: the answer admits that it does not know.
    """
    tokens = asserted(claim, question)
    # "Why does it say 25?" is no part of the right fact.
    stated = [token for token in current_tokens(fact) if not fact.clauses[token.clause].asks]
    right = Bag(stated or current_tokens(fact), claim.lexicon)
    same_words = all(right.has(token) or token.light for token in tokens)
    if same_words and not (claim.denials or fact.denials or crossed(claim, fact)):
        return None
    named = [claim.whole.find(word)[1] for denial in fact.denials for word in denial[:4]]
    denied = [token for token in tokens if any(token is found for found in named)]
    if denied and not claim.is_negative_at(denied, fact):
        return Fact(matcher, claim, denied, [*claim.tokens, *(question.tokens if question else ())], opposed=True)
    # Where the claim has another value in the place of the right one, that value is what went wrong.
    given = Bag(question.tokens if question else [], claim.lexicon)
    wanted = [token for token in right.values if not claim.whole.has(token) and not given.has(token)]
    fresh = [token for token in tokens if token.is_key and not right.has(token) and not given.has(token)]
    rivals = [token for token in fresh if token.is_value and any(comparable(token, other) for other in wanted)]
    if unsure:
        # Beside an admission, what does not compete with the right fact is only what the agent did know.
        if any(matcher.is_name(token) and not claim.whole.has(token) for token in right.tokens):
            rivals += [token for token in fresh if token.kind is Kind.NAME]
        if not rivals:
            return None
    return Fact.of(matcher, claim, tokens=rivals or tokens, question=question, other=fact, other_tokens=right.tokens)


def _asked_parts(fact: Fact, question: Text | None) -> list[Fact]:
    """The parts of the fact, without the clauses and later sentences that only tell the story around it."""
    text = fact.text
    openings = ((start, text.clause_at(start)) for start, _ in text.cues("background"))
    explaining = {clause for start, clause in openings if not text.folded[text.clauses[clause].start : start].strip()}
    parts = [part for part in fact.parts if part.detail[0][0].clause not in explaining] or fact.parts
    if not parts or not question:
        return parts
    sentences = {token.sentence for token in fact.matcher.content(text) if question.whole.has(token)}
    return [part for part in parts if part.detail[0][0].sentence in {parts[0].detail[0][0].sentence, *sentences}]


def _read(matcher: Matcher, fact: Fact, candidates: Sequence[Passage], wrong: set[int]) -> Readings:
    """`wrong`: the memories behind the wrong claim."""
    matches = {index: _match(matcher, fact, candidate) for index, candidate in enumerate(candidates)}
    order = sorted(
        matches,
        key=lambda i: (
            -round(matches[i].score + matches[i].topic / 5, 2),
            candidates[i].at is None,
            candidates[i].at,
            candidates[i].text,
        ),
    )
    # A wrong memory and its source share their subject with the right fact, so they must show the very detail.
    mistaken = max((matches[index].detail for index in wrong if not _in_full(fact, matches[index])), default=0.0)
    said = [
        index
        for index in order
        if not candidates[index].is_memory
        and (matches[index].score >= _SAID or (matches[index].detail >= _FULL and _is_telling(fact)))
        and (matches[index].topic or not _is_elsewhere(fact, candidates[index]))
        and (not mistaken or matches[index].detail > mistaken + CLOSE or _in_full(fact, matches[index]))
    ]
    said = sorted(
        (i for i in said if matches[i].score >= matches[said[0]].score - CLOSE),
        key=lambda i: candidates[i].speaker == "assistant",
    )
    readings = {index: _reading(matches[index], sure=matches[index].detail >= _FULL, likely=True) for index in said}
    spoken = [(matcher.text(candidates[index].text), matches[index]) for index in said[:3]]
    found = {
        index: _read_memory(matcher, fact, candidates[index], matches[index], spoken, behind=index in wrong)
        for index in order
        if candidates[index].is_memory
    }
    best = max((matches[index].detail for index, reading in found.items() if reading and reading.likely), default=0.0)
    for index, reading in found.items():
        if reading:
            lesser = reading.likely and matches[index].detail < best - _AS_GOOD
            readings[index] = replace(reading, says=Says.UNSURE, leans_yes=False) if lesser else reading
    return readings


def _read_memory(
    matcher: Matcher, fact: Fact, memory: Passage, match: Match, spoken: list[tuple[Text, Match]], *, behind: bool
) -> Reading | None:
    """`spoken`: the messages that said the fact. They show how it is worded, and what a memory of it would be about."""
    text = matcher.text(memory.text)
    if not behind and match.detail < _FULL and any(_is_reworded(matcher, fact, memory, said) for said, _ in spoken):
        return _reading(match, sure=False, likely=True)
    if not match.words:
        return Reading(Says.UNSURE, against=fact.words) if _in_another_script(text, fact.text) else None
    if behind and not _in_full(fact, match):
        return _reading(match, sure=True, likely=False)
    sources = [source.text for source in memory.before]
    kin = any(
        (said.source in sources or matcher.share(text, said) >= _KIN) and not different_people(text, said, matcher)
        for said, _ in spoken
    )
    # Where the message had the topic, a memory without it has the detail of some other matter.
    expected_topic = spoken[0][1].topic if spoken else 0.0
    on_topic = match.topic >= min(ON_TOPIC, max(expected_topic / 2, 0.01)) or not fact.topic
    stray = (
        not kin
        and not on_topic
        and (expected_topic >= ON_TOPIC / 2 or not _is_telling(fact) or _is_elsewhere(fact, memory))
    )
    someone_else = bool(spoken) and all(different_people(text, said, matcher) for said, _ in spoken) and not on_topic
    if match.detail >= _MOST and (stray or someone_else) and match.score < _FULL:
        return _reading(match, sure=False, likely=False)
    if match.detail >= _FULL:
        return _reading(match, sure=kin or on_topic, likely=True)
    most_said = spoken[0][1].detail if spoken else 0.0
    if match.detail >= _MOST:
        return _reading(match, sure=False, likely=match.detail >= most_said - 2 * _AS_GOOD and match.score >= _SAID)
    if match.detail >= _SOME and kin and (match.topic >= _MOST or match.detail >= most_said - CLOSE):
        return _reading(match, sure=False, likely=not fact.keys or match.detail >= most_said - CLOSE)
    return _reading(match, sure=not (match.detail >= _SOME and on_topic), likely=False)


def _is_reworded(matcher: Matcher, fact: Fact, memory: Passage, said: Text) -> bool:
    """Whether a memory was made from the very words that gave the fact, and has its own in place of those it lacks."""
    origin = made_from(matcher, memory)
    if origin is None or origin.source not in matters(matcher, said.source):
        return False
    text, detail = matcher.text(memory.text), [token for token, _ in fact.detail if not token.light]
    given = [token for token in detail if origin.whole.has(token)]
    lacking = [token for token in given if not text.whole.has(token)]
    if 2 * len(given) < sum(map(said.whole.has, detail)) or any(token.is_value for token in lacking):
        return False
    own = [token for token in matcher.content(text) if not origin.whole.has(token)]
    taken = [token for token in matcher.content(text) if origin.whole.has(token)]
    # With no word in common, a name that it lacks cannot be in other words, and another language cannot be read.
    apart = any(token.is_key for token in lacking) or _in_another_script(text, origin)
    on_the_fact = any(map(fact.text.whole.has, taken)) if taken else not apart
    if not (given and on_the_fact and len(own) > len(lacking)):
        return False
    return not lost_limit(matcher, text, Taken(0, origin, origin), rule=memory.speaker == "rule")


def _reading(match: Match, *, sure: bool, likely: bool) -> Reading:
    says = Says.UNSURE if not sure else Says.YES if likely else Says.NO
    return Reading(says, match.words, match.missing, leans_yes=likely and not sure)


def _is_telling(fact: Fact) -> bool:
    """Whether the detail points to one matter by itself: it has a name, a value, or only words that are rare here."""
    return bool(fact.keys) or all(fact.matcher.is_rare(token) for token, _ in fact.detail if not token.light)


def _is_elsewhere(fact: Fact, candidate: Passage) -> bool:
    """Whether all that a text has of the fact is one name or bare number, among words on something else."""
    text = fact.matcher.text(candidate.text)
    if len(fact.keys) != 1 or not any(fact.text.whole.has(token) for token, _ in fact.topic):
        return False
    ours, theirs = fact.keys[0], text.whole.find(fact.keys[0])[1]
    if ours.kind is Kind.NUMBER:
        return theirs is not None and not ours.role and bool(theirs.role or theirs.noun or ours.noun)
    return (
        not ours.is_value
        and len(fact.matcher.content(text)) > 3
        and not marks_change(text)
        and not marks_change(fact.text)
    )


def _in_another_script(first: Text, second: Text) -> bool:
    """Extractors often write English whatever was spoken, and words cannot read across."""
    languages = [detect_language([text.source]) for text in (first, second)]
    return None not in languages and languages[0] != languages[1]


def _in_full(fact: Fact, match: Match) -> bool:
    keys = {token.surface for token in fact.keys}
    return bool(match.words) and (keys.isdisjoint(match.missing) if keys else match.detail >= _FULL)


def _match(matcher: Matcher, fact: Fact, candidate: Passage) -> Match:
    before = candidate.replies_to
    return fact.match(
        matcher.text(candidate.text),
        at=candidate.at,
        before=matcher.text(before.text) if before else None,
        background=[matcher.text(earlier.text) for earlier in candidate.before],
        author=candidate.author,
    )
