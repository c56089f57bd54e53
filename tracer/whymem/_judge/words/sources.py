"""Did a memory come from these candidates, does it say what they said, and did anyone but the agent say it?"""

import re
from collections.abc import Iterator
from datetime import timedelta

from whymem._judge.questions import Distortion, Passage, Reading, Readings, Says, SourcesQuestion, Sourcing
from whymem._judge.words.bag import Bag
from whymem._judge.words.change import current_tokens, is_past, marks_change
from whymem._judge.words.compare import Comparison
from whymem._judge.words.dates import implied_dates, is_date
from whymem._judge.words.denial import denies
from whymem._judge.words.detect import detect_language
from whymem._judge.words.distortion import find_distortion
from whymem._judge.words.facts import STATED, Fact
from whymem._judge.words.limits import Taken, lost_limit
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.seeming import LONG_TURN, is_work, only_seems
from whymem._judge.words.sentences import SHORT, sentences
from whymem._judge.words.source_text import SourceText
from whymem._judge.words.speech import agrees
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import abbreviates, crossed, other_periods

_ABOUT_THE_AGENT = re.compile(r"(?i)\b(assistant|agent|ai|was (told|advised|given|recommended|shown))\b")
_ANOTHER = re.compile(r"(?:,| and| but| while) (?=(?:my|our) \w+ (?:is|are|has|have|\w+s)\b)")
_GRANTED = re.compile(r"\b(?:will|(?:is|are) (?:due|\w+ing)|(?:has|have) been)\b")
_PROMISE = re.compile(r"\b(?:will|\w+'ll|(?:i|we)(?:'ve|'m|'re| have| am| are| can))\b")
_BEARS_OUT = 0.5
_LITTLE = 0.25
_MOST_SENTENCES = 60
_JUST_BEFORE = timedelta(minutes=10)


def read_sources(matcher: Matcher, asked: SourcesQuestion) -> Sourcing:
    memory, presumed = matcher.text(asked.memory.text), asked.candidates[: asked.presumed]
    shared = [matcher.shared_words(memory, matcher.text(source.text)) for source in presumed]
    if not any(
        matcher.share(memory, matcher.text(source.text)) or _in_context(matcher, memory, source) for source in presumed
    ):
        return Sourcing(_without_shared_words(matcher, asked), Says.UNSURE)
    sources = {index: Reading(Says.YES, words) for index, words in enumerate(shared)}
    if (reply := _agents_addition(matcher, memory, asked)) is not None:
        turn = asked.candidates[reply]
        own = {reply: Reading(Says.YES, matcher.shared_words(memory, matcher.text(turn.text)))}
        accepted = any(agrees(matcher.text(after.text)) for after in turn.after[:1])
        return Sourcing(own | sources, Says.YES, None, Says.YES if accepted else Says.NO)
    faithful, distortion = _faithful(matcher, memory, asked)
    return Sourcing(sources, faithful, distortion, _confirmed(matcher, memory, asked))


def _faithful(matcher: Matcher, memory: Text, asked: SourcesQuestion) -> tuple[Says, Distortion | None]:
    taken = list(_sentences_taken(matcher, memory, asked))
    limits = [lost_limit(matcher, memory, part, rule=asked.memory.speaker == "rule") for part in taken]
    # One source that sets no limit bears the memory out, as does the same request on several occasions.
    parent = asked.candidates[0].is_memory
    lost = next(filter(None, limits), None) if asked.presumed <= 2 and (parent or all(limits)) else None
    if distortion := _distortion(matcher, memory, asked) or (lost.how if lost and lost.sure else None):
        return Says.UNSURE if only_seems(matcher, memory, distortion, asked) else Says.NO, distortion
    index, source = (taken[0].index, taken[0].sentence) if taken else (0, memory)
    distortion = _swap(matcher, memory, source, index) or _wrong_part(matcher, memory, source, index)
    distortion = distortion or (lost.how if lost else None)
    in_doubt = distortion or _in_doubt(matcher, memory, asked, [part.sentence for part in taken])
    return Says.UNSURE if in_doubt else Says.YES, distortion


def _agents_addition(matcher: Matcher, memory: Text, asked: SourcesQuestion) -> int | None:
    """The agent's reply to the presumed source, if the source gave only the occasion and the reply gave the fact."""
    source = asked.candidates[0]
    reply = next(
        (i for i, turn in enumerate(asked.candidates) if source.after and turn.text == source.after[0].text), None
    )
    if asked.cited or reply is None or source.speaker != "user" or _ABOUT_THE_AGENT.search(memory.source):
        return None
    turn = asked.candidates[reply]
    spoken = [matcher.text(other.text) for other in (*asked.candidates, *source.before) if other.speaker != "assistant"]
    text, content = matcher.text(turn.text), matcher.content(memory)
    added = [
        token for token in content if text.stated.has(token) and not any(other.whole.has(token) for other in spoken)
    ]
    promises = bool(_PROMISE.search(text.folded)) and len(text.tokens) <= SHORT
    # Without a value of its own, the reply may only have put the user's wish in better words.
    granted = len(added) > 1 and bool(_GRANTED.search(memory.folded))
    enough = any(token.is_value and not is_date(token) for token in added) or granted
    return reply if turn.speaker == "assistant" and promises and enough and not is_work(turn) else None


def _in_context(matcher: Matcher, memory: Text, source: Passage) -> bool:
    """Whether a turn without the memory's words accepts, or replies to, one that has them."""
    before = source.replies_to
    return agrees(matcher.text(source.text)) or bool(before and matcher.share(memory, matcher.text(before.text)))


def _has_matter(matcher: Matcher, memory: Passage, turn: Passage) -> bool:
    """Whether a turn says something that no other memory accounts for."""
    text, idle = matcher.text(turn.text), matcher.lexicon.pleasantries
    if turn.speaker == "assistant" or all(token.term in idle for token in matcher.content(text)):
        return False
    texts = matcher.memories.texts
    others = matcher.memories.shortlist(matcher.weighed(text).pairs, 2, lambda index: texts[index] != memory.text)
    return not any(matcher.share(text, matcher.text(texts[index])) >= 0.6 for index in others)


def _without_shared_words(matcher: Matcher, asked: SourcesQuestion) -> Readings:
    """A memory may still be a paraphrase or a translation of what it cites, or of a turn from just before it."""
    memory, written = matcher.text(asked.memory.text), asked.memory.at
    nearby = list(asked.candidates[: asked.presumed]) or [
        turn
        for turn in asked.candidates
        if not (written and turn.at and abs(written - turn.at) > _JUST_BEFORE)
        and _has_matter(matcher, asked.memory, turn)
    ]
    for index, turn in enumerate(asked.candidates):
        # Too little to be called its source, and too much to say that nobody spoke of the matter.
        if len(words := matcher.shared_words(memory, matcher.text(turn.text))) > 2:
            return {index: Reading(Says.UNSURE, words, leans_yes=True)}
    index = asked.candidates.index(nearby[0]) if nearby else 0
    spoken = detect_language(turn.text for turn in nearby or asked.candidates)
    if any(turn.is_memory for turn in nearby) or spoken not in (
        None,
        detect_language([memory.source]) or matcher.lexicon.code,
    ):
        return {index: Reading(Says.UNSURE, leans_yes=True)}
    # Where the turn has a number, the memory's may have been worked out from it.
    counted = any(matcher.text(turn.text).whole.values for turn in nearby)
    known = [token for token in matcher.content(memory) if matcher.messages.knows(token)]
    invented = any(
        token.is_key and token not in known and not (token.is_value and (counted or is_date(token)))
        for token in matcher.content(memory)
    )
    return {index: Reading(Says.UNSURE)} if (nearby and not invented) or (written is None and known) else {}


def _distortion(matcher: Matcher, memory: Text, asked: SourcesQuestion) -> Distortion | None:
    presumed, others = asked.candidates[: asked.presumed], asked.candidates[asked.presumed :]
    spoken = [matcher.text(turn.text) for turn in others if turn.speaker != "assistant"]

    def said_elsewhere(token: Token) -> bool:
        topic = [other for other in matcher.content(memory) if not other.is_value and other is not token]
        return any(
            text.stated.has(token) and (asked.cited or not token.is_value or any(map(text.whole.has, topic)))
            for text in spoken
        )

    found = find_distortion(memory, [_source_text(matcher, source) for source in presumed], matcher, said_elsewhere)
    if found is None or asked.cited:
        return found
    # Another value of another person is another fact.
    kin = [
        {token.term for token in text.tokens} & matcher.lexicon.relations
        for text in (memory, matcher.text(presumed[found.source].text))
    ]
    if found.kind == "value" and all(kin) and kin[0].isdisjoint(kin[1]):
        return None
    share = matcher.share(memory, matcher.text(presumed[0].text))
    # A message that lacks several of the memory's names and values is more likely the wrong guess than its source.
    lacking = [
        token
        for token in matcher.content(memory)
        if token.is_key and not is_date(token) and not matcher.text(presumed[0].text).whole.has(token)
    ]
    if len(lacking) > 2:
        return None
    # With no time of writing to go by, the source is a guess among every talk, and any of them may have dated it.
    if asked.memory.at is None and (found.kind == "date" or share < _BEARS_OUT):
        return None
    # A second guess that bears the memory out leaves no accusation.
    excused = found.kind in ("speaker", "maybe", "denial") and any(
        turn.speaker != "assistant"
        and matcher.share(memory, matcher.text(turn.text)) >= max(_BEARS_OUT, share - 0.1)
        and not find_distortion(memory, [_source_text(matcher, turn)], matcher, lambda _: False)
        for turn in others
    )
    return None if excused else found


def _sentences_taken(matcher: Matcher, memory: Text, asked: SourcesQuestion) -> Iterator[Taken]:
    """The sentence of each source that the memory has most of. Behind a parent memory, that of its own source too."""
    for index, source in enumerate(asked.candidates[: asked.presumed]):
        for passage in (source, *source.before) if source.is_memory else (source,):
            texts = [matcher.text(part) for part in sentences(passage.text)[:_MOST_SENTENCES]]
            best = max(texts, key=lambda text: matcher.share(memory, text), default=None)
            least = 2 if len(matcher.content(memory)) > 3 and len(texts) > 1 else 1
            if best and passage.speaker != "assistant" and len(matcher.shared_words(memory, best)) >= least:
                yield Taken(
                    index,
                    best,
                    matcher.text(passage.text),
                    passage.is_memory,
                    None if passage is source else matcher.text(source.text),
                )


def _in_doubt(matcher: Matcher, memory: Text, asked: SourcesQuestion, taken: list[Text]) -> bool:
    """Whether something short of a plain misstatement keeps words from calling a memory faithful."""
    turns = [turn for source in asked.candidates for turn in (*source.before, source, *source.after)]
    read, content = [matcher.text(turn.text) for turn in turns], matcher.content(memory)
    dates = [token for text, turn in zip(read, turns, strict=True) for token in implied_dates(text, turn.at)]
    bags = [text.whole for text in read] + ([Bag(dates, matcher.lexicon)] if dates else [])

    def is_known(token: Token) -> bool:
        return any(bag.has(token) for bag in bags)

    # Dates are resolved and numbers worked out, so only a value with nothing of its kind to come from is doubted.
    if any(token.is_value and not is_date(token) for token in content) and not any(bag.values for bag in bags):
        return True
    if taken and any(token.kind is Kind.NUMBER and not is_date(token) for token in memory.tokens):
        on_topic = [text for text in read if len(matcher.shared_words(memory, text)) > 1]
        if _other_count(memory, taken[0], on_topic):
            return True
    if not taken:
        main = matcher.text(asked.candidates[0].text)
        return sum(map(is_known, content)) < _LITTLE * len(content) and matcher.share(main, memory) < _BEARS_OUT
    # That both speak of one person shows nothing of what the memory says about them.
    if len(content) > 2 and matcher.is_name(content[0]) and not any(map(is_known, content[1:])):
        return True
    parent = asked.candidates[0].is_memory
    # A rule that was distilled from a prohibition, and prohibits nothing.
    if parent and asked.memory.speaker == "rule" and not (memory.negations or memory.cues("aversions")):
        kept = [token for token in memory.tokens if not token.is_key]
        if any(text.negations and 2 * sum(map(text.whole.has, kept)) >= len(kept) for text in taken[:3]):
            return True
    return any(_may_be_flipped(matcher, memory, text) for text in taken[: 3 if parent else 1])


def _other_count(memory: Text, source: Text, on_topic: list[Text]) -> bool:
    """Whether the memory has a number from nowhere, and lacks one of the source's that no other memory took."""
    if source.cues("arithmetic") or other_periods(memory, source):
        return False
    numbers = (token for token in memory.tokens if token.kind is Kind.NUMBER and not is_date(token))
    said = set(re.findall(r"\d+", source.folded))
    numbers = (number for number in numbers if not said.issuperset(re.findall(r"\d+", number.surface)))
    invented = any(not any(text.whole.has(number) for text in (source, *on_topic)) for number in numbers)
    lacking = [token for token in source.tokens if token.kind is Kind.NUMBER and not memory.whole.has(token)]
    nouns = [token.plural and memory.whole.has(source.tokens[token.place + 1]) for token in lacking]
    return invented and (any(nouns) or (len(lacking) == 1 and len(source.tokens) <= SHORT / 2))


def _may_be_flipped(matcher: Matcher, memory: Text, source: Text) -> bool:
    """A memory in the past tense tells of what was asked, and need not repeat its denial."""
    if not (denies(source, memory, matcher) or denies(memory, source, matcher)):
        return False
    both = memory.is_negative_at(memory.tokens) and source.is_negative_at(source.tokens)
    return not both and len(Comparison(matcher, source, memory).theirs) <= 1 and not is_past(memory)


def _swap(matcher: Matcher, memory: Text, source: Text, index: int) -> Distortion | None:
    """The memory is its source with one word for another, which may or may not mean the same."""
    pair = Comparison(matcher, source, memory)
    if not pair.same_frame:
        return None
    first, second = pair.slots
    if any(pair.rest) or first[0].is_value or len(first) != len(second):
        return None
    # Between a subject and the very detail that was said, another word is another verb for the same thing.
    detail = [token for token in pair.shared if token.place > first[-1].place]
    if not first[0].is_key and (len(detail) > 2 or any(token.is_key for token in detail)):
        return None
    if not first[0].is_key and all(map(abbreviates, first, second)):
        return None
    kind = "name" if first[0].is_key else "value"
    return None if source.negations or memory.negations else Distortion(kind, index, surfaces(second), surfaces(first))


def _wrong_part(matcher: Matcher, memory: Text, source: Text, index: int) -> Distortion | None:
    """The memory has the source's words, but in each other's places, or from what it says of the past or of another."""
    if crossed(memory, source):
        return Distortion("other", index)
    used = list(filter(memory.whole.has, matcher.content(source)))
    current = {token.term for token in current_tokens(source)}
    former = [token for token in used if token.is_key and token.term not in current]
    if former and not (is_past(memory) or marks_change(memory) or memory.negations):
        return Distortion("other", index, surfaces(former))
    for start in (found.start() for found in _ANOTHER.finditer(source.folded)):
        theirs = [token for token in source.tokens if token.start > start]
        said = {token.term for token in source.tokens if token.start < start}
        only_theirs = [token for token in theirs[1:] if token in used and token.term not in said]
        about_them = theirs and theirs[0].term in matcher.lexicon.relations and theirs[0] not in used
        if about_them and only_theirs and not any(token.term in matcher.lexicon.relations for token in memory.tokens):
            return Distortion("other", index, surfaces(only_theirs), (theirs[0].surface,))
    return None


def _source_text(matcher: Matcher, source: Passage) -> SourceText:
    text = matcher.text(source.text)
    if source.is_memory:
        return SourceText(text, source.at, spoken=False)
    # What the agent suggested and the speaker then corrected supports nothing.
    corrected = text.negations or text.cues("changes")
    around = tuple(matcher.text(turn.text) for turn in source.before if not (corrected and turn.speaker == "assistant"))
    before = matcher.text(source.replies_to.text) if source.replies_to else None
    return SourceText(text, source.at, source.author, source.speaker != "document", before, around)


def _confirmed(matcher: Matcher, memory: Text, asked: SourcesQuestion) -> Says:
    presumed = asked.candidates[: asked.presumed]
    own = [turn for turn in presumed if turn.speaker == "assistant" and not _only_asks(matcher, memory, turn)]
    if not own or _ABOUT_THE_AGENT.search(memory.source):
        return Says.YES
    # What counts is what the agent said: the user may well have given the subject.
    told = [token for token in memory.tokens if any(matcher.text(turn.text).stated.has(token) for turn in own)]
    fact = Fact.of(matcher, memory, tokens=told or None)

    def vouches(turn: Passage, *, reply: bool) -> bool:
        text = matcher.text(turn.text)
        if turn.is_memory or (reply and agrees(text)):
            return True
        values = all(text.stated.has(token) for token in memory.tokens if token.is_value)
        return values and fact.match(text).detail >= STATED

    replies = [reply for turn in own for reply in turn.after[:1]]
    earlier = [before for turn in own for before in turn.before]
    others = [turn for turn in (*asked.candidates, *earlier, *replies) if turn.speaker != "assistant"]
    if any(vouches(turn, reply=turn in presumed or turn in replies) for turn in others):
        return Says.YES
    # "No red eyes for me" and "I'll avoid overnight flights": the agent only put the user's wish in other words.
    wished = (matcher.text(turn.text) for turn in earlier[-1:] if turn.speaker == "user")
    if (
        memory.cues("attitudes")
        and not memory.whole.values
        and any(text.negations or text.cues("attitudes") for text in wished if matcher.share(memory, text) >= _LITTLE)
    ):
        return Says.YES
    if not all(map(is_work, own)):
        return Says.NO
    # A long turn echoes the user, or is what they asked for. Only a short memory with little of theirs is in doubt.
    theirs = Bag([token for turn in others for token in matcher.text(turn.text).stated.tokens], matcher.lexicon)
    weighted = matcher.weighed(memory).pairs
    echoed = sum(weight for token, weight in weighted if theirs.has(token)) >= _LITTLE * sum(
        weight for _, weight in weighted
    )
    return Says.YES if echoed or len(memory.source) > LONG_TURN / 2 else Says.UNSURE


def _only_asks(matcher: Matcher, memory: Text, turn: Passage) -> bool:
    """Whether the agent only asked about the matter, and the user then replied."""
    stated = any(map(matcher.text(turn.text).stated.has, matcher.content(memory)))
    return not stated and any(reply.speaker == "user" for reply in turn.after[:1])
