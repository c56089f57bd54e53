"""Which candidates contradict or replace a memory.

Words cannot know that a person has one home and many friends, or that Riga is in Latvia. So they say yes only to a
denial, to an announced change, or to another value in the very same sentence. Other pairs that compete are unsure.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from whymem._judge.questions import Passage, Reading, Readings, RivalsQuestion, Says
from whymem._judge.words.announced import read_announced
from whymem._judge.words.change import adds_a_fact, former_values, is_past, is_target, marks_change, names_a_change
from whymem._judge.words.compare import Comparison, counts_the_same, is_stamp, may_both_hold
from whymem._judge.words.dates import is_date
from whymem._judge.words.denial import denial_words, denies, forbids, is_incidental
from whymem._judge.words.facts import Fact
from whymem._judge.words.holders import read_fact, wrong_detail
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.news import fits_another
from whymem._judge.words.people import turns_to_another
from whymem._judge.words.prefilter import may_contradict
from whymem._judge.words.sentences import SHORT, sentences
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token, comparable
from whymem._judge.words.wording import (
    COPULAS,
    QUALIFYING,
    crossed,
    different_people,
    opposed,
    qualifies,
    swapped,
    word_before,
)
from whymem._model.times import precision

_SAME_SUBJECT = 0.5
_RELATED = 0.3
_REPEATS = 0.9
_RARE = 0.65
_MOST_SENTENCES = 40
_COMPATIBLE = Reading(Says.NO)


def read_rivals(matcher: Matcher, asked: RivalsQuestion) -> Readings:
    read = partial(_read, matcher, asked.memory)
    if asked.fact:
        assert asked.claim
        fact = read_fact(matcher, asked.fact, asked.claim, asked.question)
        question = matcher.text(asked.question) if asked.question else None
        claim = wrong_detail(matcher, matcher.text(asked.claim), fact.text, question)
        read = partial(_disputed, matcher, asked, fact, claim)
    found = {index: reading for index, candidate in enumerate(asked.candidates) if (reading := read(candidate))}
    return dict(sorted(found.items(), key=lambda item: _weight(item[1]), reverse=True))


def has_sure_rival(matcher: Matcher, asked: RivalsQuestion) -> bool:
    """Whether `read_rivals` says yes to any candidate. Most are ruled out unread."""
    memory = asked.memory
    possible = (other for other in asked.candidates if may_contradict(matcher, *_in_order(memory, other)))
    return any(
        (reading := _read(matcher, memory, other, sure_only=True)) and reading.says is Says.YES for other in possible
    )


def _in_order(memory: Passage, candidate: Passage) -> tuple[Passage, Passage]:
    earlier = candidate.is_memory and candidate.at and memory.at and candidate.at < memory.at
    return (candidate, memory) if earlier else (memory, candidate)


def _weight(reading: Reading) -> tuple[bool, bool, bool, bool]:
    return reading.says is Says.YES, reading.leans_yes, not reading.sure, reading.repeats


def _read(matcher: Matcher, memory: Passage, candidate: Passage, *, sure_only: bool = False) -> Reading | None:
    """The gravest reading of any sentence of the one against any of the other."""
    older, newer = _in_order(memory, candidate)
    whole = matcher.text(memory.text)
    if not candidate.is_memory and _by_another_author(matcher, whole, candidate):
        return None
    other, rules = matcher.text(candidate.text), older.speaker == newer.speaker == "rule"
    if crossed(whole, other):
        return Reading(Says.UNSURE, matcher.shared_words(whole, other), leans_yes=True)
    # In a rule even a light verb counts: "ask first".
    same_words = all(map(other.whole.has, whole.tokens)) if rules else matcher.share(whole, other) >= _REPEATS
    if same_words and _same_sense(whole, other):
        return Reading(Says.NO, repeats=True)
    if rules and _grew_from_objection(matcher, older, newer):
        return Reading(Says.YES)
    readings = [
        _COMPATIBLE if _is_doubtful(reading, pair) and fits_another(matcher, older, newer, pair.newer) else reading
        for pair in _pairs(matcher, older, newer)
        if (reading := _decide(pair, older, newer)) and (reading.says is Says.YES or not sure_only)
    ]
    readings += read_announced(matcher, older, newer)
    if not readings:
        return None
    worst = max(readings, key=_weight)
    if worst.says is Says.YES and _has_another_subject(matcher, older, newer, worst):
        worst = replace(worst, says=Says.UNSURE, leans_yes=False)
    # An audit does not read what the prefilter rules out, and must find all that a trace is sure of.
    if worst.says is Says.YES and not may_contradict(matcher, older, newer):
        worst = replace(worst, says=Says.UNSURE, leans_yes=True)
    return worst if older is memory else replace(worst, words=worst.against, against=worst.words)


def _has_another_subject(matcher: Matcher, older: Passage, newer: Passage, reading: Reading) -> bool:
    """Whether a new value is of the payouts job, where the old was of the backup job, or was only asked for."""
    old, new = matcher.text(older.text), matcher.text(newer.text)
    value = next((token for token in new.whole.values if token.surface in reading.words), None)
    if value is None or len(new.tokens) > SHORT:
        return False
    if any(new.clause_at(start) == value.clause for start, _ in new.cues("proposals")):
        return True
    pair = Comparison(matcher, old, new)
    first = (
        min((token.place for token in pair.subject), default=0),
        min((found.place for token in pair.subject if (found := new.whole.find(token)[1])), default=0),
    )
    ours, theirs = (
        [token for token in own if token.place < place and not token.is_value]
        for own, place in zip((pair.ours, pair.theirs), first, strict=True)
    )
    cases = ours and theirs and all(text.folded.startswith(("when ", "while ", "if ")) for text in (old, new))
    return newer.is_memory and not pair.given_up and bool(cases or swapped(old, ours, new, theirs))


def _is_doubtful(reading: Reading, pair: Comparison) -> bool:
    named = any(map(pair.matcher.is_name, pair.slots[0][:1])) and not pair.given_up
    return pair.changed and (not reading.sure or (reading.likely and (named or len(pair.subject) < 2)))


def _grew_from_objection(matcher: Matcher, older: Passage, newer: Passage) -> bool:
    """Whether a newer rule on the same subject was made from a plain "don't" to what the older one says."""
    old, new = matcher.text(older.text), matcher.text(newer.text)
    pair = Comparison(matcher, old, new)
    objections = (text for source in newer.before if forbids(text := matcher.text(source.text), old))
    dropped = any(not new.whole.has(text.denials_against(old)[0][0]) for text in objections)
    return dropped and not old.denials and pair.overlap >= _SAME_SUBJECT and not pair.about_different_things


def _same_sense(memory: Text, other: Text) -> bool:
    return bool(memory.negations) == bool(other.negations) and (marks_change(memory) or not marks_change(other))


def _by_another_author(matcher: Matcher, memory: Text, message: Passage) -> bool:
    """Where several people speak, what one says is no correction of a memory about another."""
    about = next((token.term for token in memory.tokens[:2] if token.term in matcher.authors), None)
    speaker = matcher.text(message.author).tokens[:1] if message.author and len(matcher.authors) > 1 else []
    return (
        bool(about and speaker) and speaker[0].term != about and about not in matcher.text(message.text).whole.by_term
    )


def _pairs(matcher: Matcher, older: Passage, newer: Passage) -> Iterator[Comparison]:
    olds, news = ([matcher.text(part) for part in sentences(side.text)[:_MOST_SENTENCES]] for side in (older, newer))
    sources = [source.text for source in newer.before if newer.is_memory and source.speaker != "assistant"]
    spoken = [matcher.text(part) for source in sources for part in sentences(source)[:_MOST_SENTENCES]]
    for number, new in enumerate(news):
        # "We moved! I live in Lisbon now" announces the change in one sentence and gives the value in the next.
        around = [text for text in spoken if len(spoken) <= 3 or matcher.share(new, text) >= _SAME_SUBJECT]
        around += news[max(0, number - 1) : number] if len(news) <= 3 else []
        told = any(marks_change(text) and not adds_a_fact(text) for text in around)
        yield from (Comparison(matcher, old, new, told_as_change=told and older.at != newer.at) for old in olds)


def _decide(pair: Comparison, older: Passage, newer: Passage) -> Reading | None:
    if not pair.shared and not pair.changed:
        return None
    old, new, matcher = pair.older, pair.newer, pair.matcher
    if different_people(old, new, matcher):
        # The other person may be the one who changed it.
        return Reading(Says.UNSURE) if any(token.is_value for token in pair.given_up) else None
    reading = _by_denial(pair) or _by_slots(pair, older, newer)
    if older.speaker == newer.speaker == "rule" and (reading is None or reading.says is Says.NO):
        reading = _between_rules(pair) or reading
    if reading is None or reading.says is Says.NO:
        return reading and replace(reading, words=matcher.shared_words(old, new))
    if new.cues("hedges") and not old.cues("hedges"):
        return _COMPATIBLE
    if pair.may_be_the_speaker and not names_a_change(new):
        # A name that its source lacks was put in for the speaker's "we". One that was said is someone else's.
        said = [matcher.text(source.text).whole.has(pair.opening[0]) for source in older.before]
        if any(said) and "user" not in new.whole.by_term and not pair.changed:
            return _COMPATIBLE
        if any(said) or not said:
            reading = replace(reading, says=Says.UNSURE, leans_yes=reading.likely and not said)
    first, second = pair.slots
    if reading.says is Says.YES and (
        pair.loosely_tied
        or (newer.is_memory and pair.goes_on)
        or may_both_hold(old, first, new, second)
        or (newer.speaker == "user" and turns_to_another(old, new, matcher))
    ):
        reading = replace(reading, says=Says.UNSURE, leans_yes=False)
    shown = reading.words or surfaces(second) or matcher.shared_words(old, new)
    return replace(reading, words=shown, against=reading.against or surfaces(first))


def _between_rules(pair: Comparison) -> Reading | None:
    """Two rules on one subject can pull opposite ways with no word of denial: "ask first", "act first"."""
    ours = [token for token in pair.older.tokens if not pair.newer.whole.has(token)]
    theirs = [token for token in pair.newer.tokens if not pair.older.whole.has(token)]
    opposite = bool(pair.older.denials_against(pair.newer)) != bool(pair.newer.denials_against(pair.older))
    if pair.overlap < _SAME_SUBJECT or not ((ours and theirs) or opposite):
        return None
    # What follows "in", "with" or "on" tells two cases apart, and a different verb does not.
    cases = [
        any(word_before(text, token) in QUALIFYING for token in own)
        for text, own in ((pair.older, ours), (pair.newer, theirs))
    ]
    leans = not (ours and theirs) if opposite else len(pair.subject) >= len(ours + theirs)
    return None if all(cases) else Reading(Says.UNSURE, leans_yes=leans)


def _by_denial(pair: Comparison) -> Reading | None:
    old, new, matcher = pair.older, pair.newer, pair.matcher
    if not (old.negations or new.negations):
        return None
    denying, affirming = (new, old) if forbids(new, old) or denies(new, old, matcher) else (old, new)
    plain = denies(denying, affirming, matcher)
    if not (plain or forbids(denying, affirming)):
        return None
    if is_past(old) and not marks_change(old):
        return _COMPATIBLE
    extra, other = (pair.theirs, pair.ours) if denying is new else (pair.ours, pair.theirs)
    # "Eats raw fish" contradicts "eats no fish", while "eats no raw fish" leaves "eats fish" standing.
    begins = min((token.start for token in affirming.whole.content if denying.whole.has(token)), default=0)
    subject = [token for token in other if token.start < begins]
    withdrawn = any(token.is_value and affirming.whole.has(token) for denial in denying.denials for token in denial[:1])
    narrowed = (
        qualifies(denying, extra, affirming)
        or qualifies(affirming, subject, denying)
        or swapped(denying, extra, affirming, other)
    )
    words = denial_words(new, old), denial_words(old, new)
    shared = [token for token in pair.shared if not is_stamp(old, token)]
    if len(shared) > 1:
        enough = len(extra + subject) <= len(shared) >= len(other) - 1
    else:
        # One word in common may be a mere verb or the topic of a question, unless there is little else.
        telling = any(token.term not in matcher.lexicon.likings for token in shared) and not affirming.asks
        enough = telling and len(extra + subject + other) <= 1
    if (withdrawn and pair.subject) or (plain and not narrowed and enough and not is_incidental(denying, affirming)):
        return Reading(Says.YES, *words)
    if narrowed and not pair.changed:
        return _COMPATIBLE if pair.overlap >= _RELATED else None
    return Reading(Says.UNSURE, *words, leans_yes=plain) if pair.overlap >= _SAME_SUBJECT else None


def _by_slots(pair: Comparison, older: Passage, newer: Passage) -> Reading | None:
    same_write = newer.is_memory and older.at == newer.at and older.at is not None and precision(older.at) <= 1
    if pair.changed and not same_write and (reading := _by_change(pair)):
        return reading
    if pair.overlap < _RELATED:
        # Long talk is loose: two words of the subject, and another number. `read_announced` has the short.
        numbers = all(
            any(token.kind is Kind.NUMBER and not is_date(token) for token in own) for own in (pair.ours, pair.theirs)
        )
        loose = not newer.is_memory and len(pair.matcher.text(newer.text).tokens) > SHORT
        return Reading(Says.UNSURE) if loose and len(pair.subject) > 1 and numbers and not is_past(pair.older) else None
    first, second = pair.slots
    # A habit may be on two days, or have moved.
    if first and first[0].kind is Kind.WEEKDAY and len(pair.subject) > 1 and pair.room_for_many and not same_write:
        return _COMPATIBLE if pair.both_events or pair.newer.cues("additions") else Reading(Says.UNSURE)
    # Another person and the same definite thing: it may be shared, or have changed hands.
    if first and not (first[0].place or second[0].place) and _same_definite_thing(pair) and not same_write:
        return Reading(Says.UNSURE)
    added = pair.newer.cues("additions") and not pair.older.cues("additions")
    if not first or added or pair.older.denials or pair.newer.denials:
        return _COMPATIBLE
    if pair.about_different_things or pair.room_for_many:
        return _COMPATIBLE
    rules = older.speaker == newer.speaker == "rule"
    if pair.same_frame:
        return _in_same_frame(pair, rules=rules, talk=not newer.is_memory)
    if pair.redefines and not same_write and newer.is_memory:
        return Reading(Says.YES)
    if not first[0].is_key or same_write or (pair.narrowed and not all(pair.rest)):
        return _COMPATIBLE
    same_link = word_before(pair.older, first[0]) == word_before(pair.newer, second[0])
    close = (
        pair.overlap >= _SAME_SUBJECT and (len(pair.subject) > 1 or pair.defines) and (first[0].is_value or same_link)
    )
    # Two words in common, or the very word before the name: "the University of ...".
    beside = (
        same_link
        and not first[0].is_value
        and any(token.place == first[0].place - 1 and token.is_key for token in pair.subject)
    )
    return Reading(Says.UNSURE, leans_yes=beside or pair.defines) if close or beside else _COMPATIBLE


def _same_definite_thing(pair: Comparison) -> bool:
    definite = all(any(word == "the" for _, word in text.small_words) for text in (pair.older, pair.newer))
    named = any(pair.matcher.is_name(slot[0]) for slot in pair.slots)
    return (
        definite and named and pair.same_frame and len(pair.subject) > 1 and not (is_past(pair.older) or pair.defines)
    )


def _in_same_frame(pair: Comparison, *, rules: bool, talk: bool) -> Reading:
    """The two are one sentence but for the slot. `talk`: the newer is a message, which is looser than a memory."""
    (ours, *_), (theirs, *_) = pair.slots
    likely, named = Reading(Says.UNSURE, leans_yes=True), pair.matcher.is_name(ours)
    links = word_before(pair.older, ours), word_before(pair.newer, theirs)
    if is_past(pair.older) and not pair.defines:
        # Amounts and labels add up in a log of events. The date or the place of one event does not.
        return likely if is_past(pair.newer) and (is_date(ours) or named) else _COMPATIBLE
    if ours.is_value or opposed(ours, theirs, pair.matcher):
        return Reading(Says.YES) if (pair.defines or not is_past(pair.newer)) and not talk else likely
    if named:
        return Reading(Says.YES) if pair.defines and not talk else likely if links[0] == links[1] else _COMPATIBLE
    # Most verbs take many objects.
    return (
        likely
        if rules or pair.defines or "as" in links or pair.older.cues("preferences") or pair.older.lexicon.code != "en"
        else _COMPATIBLE
    )


def _by_change(pair: Comparison) -> Reading | None:
    """The newer text announces a change. Is it of this?"""
    (first, second), new = pair.slots, pair.newer
    if pair.about_different_things or (pair.room_for_many and not pair.given_up):
        return (
            Reading(Says.UNSURE)
            if pair.overlap >= _SAME_SUBJECT and len(pair.subject) > 1 and first and names_a_change(new)
            else None
        )
    if pair.given_up and pair.theirs and (first or len(pair.ours) <= 1):
        # "Rather than long walks" does not give up short ones.
        left = former_values(new)
        in_part = not all(map(pair.older.whole.has, left)) and not any(token.is_key for token in left)
        says = Says.UNSURE if pair.names_another_thing or in_part else Says.YES
        return Reading(says, surfaces(second or pair.theirs), surfaces(pair.given_up))
    # "From 7:30 to 8" is no change of what was at 6:30.
    if (
        not pair.given_up
        and any(token.is_value and token in second for token in former_values(new))
        and len(pair.subject) < 3
    ):
        return None
    targets = [token for token in pair.theirs if token.is_key and is_target(new, new.tokens[token.place])]
    if first and first[0].is_value:
        reading = _changed_value(pair, targets)
    # "3000 clashed, so I moved it to 5173" names the old value before the new one.
    elif moved := [(old, value) for old in pair.shared for value in targets if old.is_value and comparable(old, value)]:
        reading = Reading(
            Says.YES if names_a_change(new) else Says.UNSURE, (moved[0][1].surface,), (moved[0][0].surface,), True
        )
    else:
        reading = _changed_name(pair) if first and pair.matcher.is_name(first[0]) else None
    if reading or not pair.theirs:
        return reading
    names = (token for token in pair.shared if pair.matcher.is_name(token))
    rare = any(pair.matcher.rarity(token.term) >= _RARE for token in names)
    named = (rare or any(token.is_value for token in pair.shared)) and names_a_change(new)
    if named or (pair.overlap >= _SAME_SUBJECT and pair.ours) or (pair.subject and first and names_a_change(new)):
        return Reading(Says.UNSURE, leans_yes=bool(first))
    # "We moved to York" leaves its subject unsaid, and "increased to 60 licences" says it in other words.
    unsaid = (
        len(pair.ours) <= 2
        and any(token in targets for token in second)
        and sum(not token.is_value for token in pair.rest[1]) <= 2
    )
    counted = any(
        target.kind is token.kind is Kind.NUMBER and token.plural and target.plural
        for target in targets
        for token in pair.ours
    )
    return Reading(Says.UNSURE) if unsaid or counted else None


def _changed_value(pair: Comparison, targets: list[Token]) -> Reading | None:
    first, second = pair.slots
    alike = [new for new in second if any((old.role, bool(old.noun)) == (new.role, bool(new.noun)) for old in first)]
    clauses = {found.clause for token in pair.subject if (found := pair.newer.whole.find(token)[1])}
    retargeted = any(
        token in targets and token.clause in clauses and (token.role or len(pair.subject) > 1) for token in second
    )
    plainly = len(pair.subject) > 2 or (
        pair.overlap >= _SAME_SUBJECT and (len(pair.subject) > 1 or max(map(len, pair.rest)) <= 2)
    )
    # A mere "now" does not tie a value in another clause to the subject.
    tied = any(token.clause in clauses or token.role or names_a_change(pair.newer) for token in alike)
    counted = counts_the_same([(old, new) for old in first for new in second], pair.newer)
    if counted and (retargeted or (plainly and tied and pair.overlap >= _RELATED)):
        return Reading(Says.YES)
    if pair.subject and (alike or names_a_change(pair.newer)):
        return Reading(Says.UNSURE, leans_yes=len(pair.subject) > 1 or any(token in targets for token in second))
    return Reading(Says.UNSURE) if len(pair.rest[1]) <= 2 and any(token.role for token in alike) else None


def _changed_name(pair: Comparison) -> Reading | None:
    (ours, *_), (theirs, *_) = pair.slots
    same_link = word_before(pair.older, ours) == word_before(pair.newer, theirs)
    subject = len(pair.subject) > 1 and pair.overlap >= _SAME_SUBJECT and names_a_change(pair.newer)
    # "Lives in Leeds", then "moved to York": each is no more than a verb and its place.
    if word_before(pair.older, ours) == "in" and is_target(pair.newer, theirs) and pair.is_bare_move:
        return Reading(Says.YES)
    states = pair.defines or any(word in COPULAS for _, word in pair.older.small_words)
    holds_one = (states and not pair.both_events) or is_target(pair.newer, theirs)
    return (
        Reading(Says.YES)
        if (subject and holds_one) or (pair.same_frame and same_link and not pair.both_events)
        else None
    )


def _disputed(
    matcher: Matcher, asked: RivalsQuestion, fact: Fact, claim: Fact | None, candidate: Passage
) -> Reading | None:
    """The user has said that the two answer one question, so what is left to see is whether both can be true."""
    wrong, right = matcher.text(asked.memory.text), matcher.text(candidate.text)
    if crossed(wrong, right):
        return Reading(Says.YES)
    question = matcher.text(asked.question) if asked.question else None
    told = any(marks_change(matcher.text(source.text)) for source in candidate.before if candidate.is_memory)
    pair = Comparison(matcher, wrong, right, told_as_change=told)
    ours = [
        token
        for token in pair.ours + pair.given_up
        if claim is None or any(wrong.whole.find(t)[1] is token for t, _ in claim.detail)
    ]
    theirs = [token for token in pair.theirs if any(right.whole.find(t)[1] is token for t, _ in fact.detail)]
    if (
        denies(wrong, right, matcher)
        or denies(right, wrong, matcher)
        or (fact.opposed and bool(wrong.denials) != bool(right.denials))
    ):
        return Reading(Says.YES, denial_words(right, wrong), denial_words(wrong, right))
    given = [
        token
        for token in pair.theirs
        if token not in theirs and (fact.text.whole.has(token) or (question and question.whole.has(token)))
    ]
    rest = [token for token in pair.ours if token not in ours]
    # The question names the one and not the other: the York office, and not the Leeds office.
    if swapped(wrong, rest, right, given):
        return _COMPATIBLE
    if different_people(wrong, right, matcher) and not _names_the_person(right, theirs) and not marks_change(right):
        return _COMPATIBLE
    moved_on = pair.given_up or marks_change(right) or marks_change(fact.text)
    if not theirs or not (ours or pair.changed) or (pair.room_for_many and not moved_on):
        return _COMPATIBLE
    values = [(one, other) for one in ours for other in theirs if one.is_value and comparable(one, other)]
    names = any(map(matcher.is_name, ours)) and any(map(matcher.is_name, theirs))
    if values:
        ours, theirs = [one for one, _ in values], [other for _, other in values]
    asked_of = [
        token for text in (question, fact.text) if text for token in matcher.content(text) if not token.is_value
    ]
    # The candidate is known to hold the fact, in whatever words.
    of_the_fact = sum(wrong.whole.has(token) for token in matcher.content(fact.text) if not token.is_value) > 1
    on_topic = bool(pair.subject) or of_the_fact or all(any(map(text.whole.has, asked_of)) for text in (wrong, right))
    words = surfaces(theirs), surfaces(ours)
    alike = pair.overlap >= _SAME_SUBJECT or min(len(rest), len(pair.theirs) - len(theirs)) <= 1
    if pair.given_up or (
        (values or names)
        and on_topic
        and (pair.changed or (pair.same_frame if names and not values else alike and not pair.both_events))
    ):
        return Reading(Says.YES, *words)
    bare = not rest and len(pair.theirs) - len(theirs) <= 1 and bool(ours) and ours[0].is_value == theirs[0].is_value
    # An event is no answer to how things are, nor a former state a rival to the present one.
    past = any(is_past(text) and not marks_change(text) for text in (wrong, right))
    competes = (
        pair.changed
        or (marks_change(fact.text) and bool(values))
        or (alike and bool(values or (names and (len(pair.subject) != 1 or pair.overlap >= _SAME_SUBJECT))))
        or any(one.role for one, _ in values)
        or (
            not past
            and (pair.same_frame or (pair.overlap > _SAME_SUBJECT and len(theirs) <= 3 and not fact.text.denials))
        )
    )
    # The user says that the one is wrong, and that the other took the place of something.
    succeeds = marks_change(fact.text) and names and not past
    leans = succeeds or asked.claim == asked.memory.text or (bare and not past) or (on_topic and competes)
    return (
        Reading(Says.UNSURE, *words, leans_yes=leans)
        if leans or (on_topic and (values or names or alike))
        else _COMPATIBLE
    )


def _names_the_person(text: Text, detail: list[Token]) -> bool:
    """Whether a relation only says who the asked name is: "Philomena, her aunt, is the contact"."""
    kin = [token for token in text.tokens[:3] if token.term in text.lexicon.relations]
    return any(
        name.place < word.place or (name.place == word.place + 1 and name.is_key) for name in detail for word in kin
    )
