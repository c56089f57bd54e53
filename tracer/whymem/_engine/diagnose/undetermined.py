"""undetermined: the store does not show enough, or the judge could not settle a reading."""

from msgspec.structs import replace

from whymem._engine.diagnose.finding import cite, finding
from whymem._engine.evidence.history import State
from whymem._engine.walk.backward import Chain, messages_complete
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import Holder
from whymem._model.records import Memory, Record
from whymem._model.times import human_time
from whymem._model.trace import Doubt, Finding
from whymem._model.visible import quoted

GIVE_EXPECTED = "Say what the answer should have been with --expected, and whymem will follow that fact."
_SEE_THE_RECALL = "Run the same search in the application, save its JSON, and pass it with --recall FILE."
_ADD_MEMORIES = "Add the store that holds the memories as a further --store."


def blind_spot(case: Case, summary: str, next_step: str, *records: Record | None) -> Finding:
    return finding(case, "blind_spot", None, *records, summary=summary, fix=next_step)


def needs_reading(case: Case, first: Record, second: Record, doubt: Doubt) -> Finding:
    found = finding(
        case, "needs_reading", None, first, second,
        summary=f"{doubt.ask} The judge could not tell: {cite(first)} against {cite(second)}.",
        fix="Read the two texts. Answer with y or n in `whymem tui`, give the right fact with --expected, or let a "
        "model read them with --judge.",
    )  # fmt: skip
    return replace(found, close_call=True, doubt=doubt)


def no_recall(case: Case, holder: Holder) -> Finding:
    if case.rejudged:
        lack = "no recall is on record for this moment, so a fresh recall or a replay is needed to judge it again"
    else:
        lack = "the recall's hits are not on record" if case.recalls else "no recall is on record"
    summary = (
        f"The right fact was stored and live in {cite(holder.memory)}, but {lack}. Either the search missed it or the "
        "model ignored it."
    )
    if case.evidence.recalls and case.question is None:
        advice = "Give the user's question with --question, so that the logged recall can be found."
        return blind_spot(case, summary, advice, holder.memory)
    adviser = case.evidence.source.reader.recall_adviser
    found = blind_spot(case, summary, (adviser and adviser.recall_advice) or _SEE_THE_RECALL, holder.memory)
    return (
        found
        if adviser and not adviser.suggests_saved_recall
        else replace(found, settled_by=("--recall", "search.json"))
    )


def not_yet_or_missed(case: Case, holder: Holder) -> Finding:
    summary = (
        f"The right fact is in {cite(holder.memory)}, but {holder.standing.doubt}. Either it was not there yet, or "
        "the search missed it."
    )
    next_step = "Add the store that holds the memories, keep audit rows, and record times finely."
    return blind_spot(case, summary, next_step, holder.memory)


def text_unknown(case: Case, holder: Holder) -> Finding:
    summary = f"{cite(holder.memory)} was returned and holds the right fact today, but {holder.standing.doubt}."
    return blind_spot(case, summary, "Log the text of each hit, or keep audit rows.", holder.memory)


def retired_at_unknown_time(case: Case, memory: Memory, doubt: str) -> Finding:
    summary = f"The verdict depends on whether {cite(memory)} was still live at the recall, and {doubt}."
    return blind_spot(case, summary, "Record the time at which a memory is retired.", memory)


def memories_incomplete(case: Case, message: Record | None) -> Finding:
    how = f"said in {cite(message)}" if message else "logged as written"
    summary = f"The right fact was {how}, and no memory of it was found, but the store's records are incomplete."
    return blind_spot(case, summary, _ADD_MEMORIES, message)


def nothing_found(case: Case, incomplete: list[str]) -> Finding:
    """Neither the answer nor the right fact was found, and these kinds are not all on record."""
    summary = "Neither the answer nor the right fact is in the records that could be read"
    if "message" in incomplete or not case.evidence.recorded("message"):
        summary += f", but {_messages_missing(case)}. The fact may have been said and never stored."
        found = blind_spot(case, summary, "Add the conversation as a further --store (a chat transcript will do).")
        return replace(found, settled_by=("--store", "transcript.json"))
    if incomplete:
        return blind_spot(case, f"{summary}, but the memories are not all on record.", _ADD_MEMORIES)
    summary += ", and no recall shows what the agent was given."
    return blind_spot(case, summary, "Check --scope, and pass the search's output with --recall FILE.")


def out_of_reach(case: Case, chain: Chain) -> Finding | None:
    """Why a chain cannot be followed to a source, if it cannot."""
    standing = case.standing(chain.head)
    if case.recalls and standing.doubt and standing.state is State.RETIRED:
        return retired_at_unknown_time(case, chain.head, standing.doubt)
    if standing.state is State.LATE:
        summary = f"{cite(chain.head)} was not written until {human_time(standing.since)}, after the moment judged."
        return blind_spot(case, summary, "Give a later --at, or leave it out.", chain.head)
    for step in chain.steps:
        if broken := step.origins.broken:
            return _no_source(case, chain, step.memory, f"`{broken[0][1]}` is not there, and {_messages_missing(case)}")
        if not step.current:
            loose = "no message shares its words, though it may be a loose paraphrase or a direct edit"
            return _no_source(
                case, chain, step.memory, loose if messages_complete(case, step.memory) else _messages_missing(case)
            )
    return None if chain.roots else _no_source(case, chain, chain.head, "its sources only lead back to each other")


def _no_source(case: Case, chain: Chain, memory: Memory, why: str) -> Finding:
    next_step = (
        "Add the conversation as a further --store (a chat transcript will do), and have every write name its source."
    )
    source = "Its source" if memory.id == chain.head.id else f"The source of {cite(memory)}, on which it was built,"
    found = blind_spot(
        case, f"{_what_is_known(case, chain.head)} {source} cannot be reached: {why}.", next_step, memory
    )
    return replace(found, settled_by=("--store", "transcript.json"))


def _what_is_known(case: Case, memory: Memory) -> str:
    """The memory and its history, which a store can show even where it keeps neither messages nor recalls."""
    versions = [version for version in case.history.versions(memory) if version.landed]
    current = case.history.version_of(memory, case.moment)
    earlier = versions[: versions.index(current)] if current in versions else []
    when = f" on {human_time(current.since)}" if current.since else ""
    history = f"was rewritten{when} from {quoted(earlier[-1].text, 90)}" if earlier else f"was written{when}"
    if case.answer is None:
        return f"{cite(memory)} {history}." if when or earlier else f"{cite(memory)} is in the store."
    return f"The answer matches {cite(memory)}" + (f", which {history}." if when or earlier else ".")


def _messages_missing(case: Case) -> str:
    """Why the messages prove no absence."""
    source = case.evidence.source
    reasons = [*filter(None, [source.limit_reason]), *source.coverage.reasons("message", case.evidence.identity.asker)]
    if reasons:
        return reasons[0].rstrip(".")
    return "the messages are not all on record" if case.evidence.recorded("message") else "the store keeps no messages"
