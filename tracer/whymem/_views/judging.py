"""What the judge made of a trace, in the words that every view uses: claims, later records, and a doubt."""

from collections.abc import Callable

from msgspec import Struct

from whymem._model.causes import class_title, tone_of
from whymem._model.plurals import counted
from whymem._model.records import Memory, Message, Record, text_of
from whymem._model.times import human_time
from whymem._model.trace import PASTED, Claim, Related, Trace
from whymem._model.visible import one_line, quoted, visible
from whymem._views.describe import source_of, title
from whymem._views.differences import Spans, deciding_spans, part_in_question

_READINGS = {"contradicts": "contradicts", "unsure": "may contradict", "agrees": "agrees with"}
_ROLES = {"behind": "is behind the answer", "right": "holds the right fact", "said": "says the right fact"}
_ROLES |= {"origin": "is a source"}
_CONTEXT_LENGTH = 110


class Side(Struct, frozen=True):
    """One of the two texts of a `needs_reading` verdict, ready to show."""

    title: str
    byline: str
    """Who said it, and when."""
    pieces: list[tuple[str, bool]]
    """The text in runs, each with whether it is a difference in the deciding sentence."""
    context: str
    """The turn that it replies to, or the words that a memory was made from."""


def sides_to_read(trace: Trace, length: int, mask: Callable[[str], str] = str) -> list[Side]:
    """The two texts that the verdict's doubt is about, each cut to about `length`."""
    # A finding cites the very text that was judged, which a later write may have replaced.
    pair = trace.verdict.cited[:2]
    wholes = [visible(mask(text_of(record))) for record in pair]
    texts = [
        part_in_question(whole, other, _words_of(trace, record.id), length)
        for record, whole, other in zip(pair, wholes, reversed(wholes), strict=True)
    ]
    words = [word for record in pair for word in _words_of(trace, record.id)]
    return [
        Side(mask(title(record)), mask(_byline(record)), _pieces(text, spans), _context(trace, record, pair, mask))
        for record, text, spans in zip(pair, texts, deciding_spans(texts[0], texts[1], words), strict=True)
    ]


def _pieces(text: str, spans: Spans) -> list[tuple[str, bool]]:
    pieces, end = [], 0
    for start, stop in spans:
        if any(map(str.isalnum, text[start:stop])):
            pieces += [(text[end:start], False), (text[start:stop], True)]
            end = stop
    return [piece for piece in (*pieces, (text[end:], False)) if piece[0]]


def _words_of(trace: Trace, key: str) -> list[str]:
    related = [word for entry in trace.related if entry.record == key for word in entry.words]
    return related or [word for hop in trace.hops if hop.to == key for word in hop.words]


def _byline(record: Record) -> str:
    if isinstance(record, Message):
        return f"{_speaker(record)}, {human_time(record.at) if record.at else 'time unknown'}"
    at = (record.updated_at if isinstance(record, Memory) else None) or record.at
    who = "the agent, " if record.kind == "answer" else "written " if at else ""
    return who + (human_time(at) if at else "time unknown")


def _speaker(message: Message) -> str:
    named = message.author and message.role and message.author != message.role
    return f"{message.author} ({message.role})" if named else message.author or message.role or "someone"


def _context(trace: Trace, record: Record, pair: tuple[Record, ...], mask: Callable[[str], str]) -> str:
    thread = trace.context.get(record.id, ())
    if record.id in thread:
        index = thread.index(record.id)
        # Whether the agent's words were accepted shows in the reply to them.
        replied_to = getattr(record, "role", None) == "assistant"
        label, near = ("then", thread[index + 1 :][:1]) if replied_to else ("after", thread[:index][-1:])
        turn = trace.records.get(near[0]) if near else None
    else:
        label, turn = "from", source_of(trace, record)
    if not isinstance(turn, Message) or any(turn.id == side.id for side in pair):
        return ""
    words = part_in_question(mask(turn.text), mask(text_of(record)), _words_of(trace, turn.id), _CONTEXT_LENGTH)
    return f'{label} {mask(_speaker(turn))}: "{words}"'


def claim_tone(claim: Claim) -> str:
    """failure, undetermined, intact, or unbacked for a claim that has no memory and no fault."""
    return "unbacked" if claim.class_ is None else tone_of(claim.class_)


def claim_outcome(trace: Trace, claim: Claim) -> str:
    if claim.class_ is None:
        return f"from {claim.memory}" if claim.memory else "no memory behind it"
    if claim.class_ == "intact":
        source = source_of(trace, trace.records[claim.memory]) if claim.memory in trace.records else None
        return f"intact: {claim.memory}" + (f", from {source.id}" if source else "")
    culprit = claim.culprit not in (None, PASTED, trace.artifact.id) and claim.culprit
    record = culprit or claim.memory
    return f"{class_title(claim.class_)} ({claim.cause})" + (f": {record}" if record else "")


def related_records(trace: Trace) -> list[Related]:
    """The later records on the same subject, those that contradict first."""
    return sorted(trace.related, key=lambda entry: list(_READINGS).index(entry.reading))


def related_reading(entry: Related) -> str:
    return f"{_READINGS[entry.reading]} {entry.to}"


def related_text(trace: Trace, entry: Related, length: int, mask: Callable[[str], str] = str) -> str:
    subject = text_of(trace.records[entry.to]) if entry.to in trace.records else ""
    return part_in_question(mask(text_of(trace.records[entry.record])), mask(subject), entry.words, length)


def who_judged(trace: Trace) -> str:
    judge = trace.judge
    name = "words alone (offline)" if judge.name == "words" and not judge.asked else one_line(judge.name, 120)
    counts = [counted(judge.asked, "question")] if judge.asked else []
    counts += [f"{judge.open:,} without a reply"] if judge.open else []
    return name + (f" ({', '.join(counts)})" if counts else "")


def close_call_warning(trace: Trace) -> str:
    """Empty unless the verdict rests on a reading that the judge was not sure of."""
    if not trace.close_call or trace.verdict.doubt:
        return ""
    return "a close call: it rests on a reading that may be wrong, so read the texts before you act" + (
        "" if trace.judge.asked else ", or let a model read them with --judge"
    )


def quoted_words(trace: Trace, mask: Callable[[str], str] = str) -> list[str]:
    """The words that a model or a person gave for each reading that the trace took up."""
    if not trace.judge.replies:
        return []
    readings = [
        (entry.record, _ROLES[entry.role], entry.reading == "yes", entry.words)
        for entry in trace.candidates
        if entry.chosen and entry.role in _ROLES
    ]
    readings += [
        (entry.record, related_reading(entry), True, entry.words)
        for entry in related_records(trace)
        if entry.reading != "agrees"
    ]
    lines = (
        f"{mask(key)} {mask(reading)}{'' if sure else ' (unsure)'}: {quoted(mask(' '.join(words)), 120)}"
        for key, reading, sure, words in readings
        if words
    )
    return list(dict.fromkeys(lines))
