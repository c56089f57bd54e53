"""intact and undetermined: the verdicts that accuse nothing."""

from whymem._diagnose.finding import finding, said
from whymem._records import Memory, Record
from whymem._trace import Finding
from whymem._walk.case import Case
from whymem._walk.forward import Holder

_SEE_THE_RECALL = "Run the same search in the application, save its JSON, and pass it with --recall FILE."


def verified(case: Case, start: Record, source: Record) -> Finding:
    reach = (
        f"Every hop from {start.id} holds, down to {said(source)}"
        if start.id != source.id
        else f"{said(start)} is itself a source"
    )
    return finding(
        case, "verified", None, start, source,
        summary=f"{reach}, and nothing contradicts it.",
        fix="Nothing to mend in memory. If it is wrong all the same, give the right fact with --expected.",
    )  # fmt: skip


def blind_spot(case: Case, summary: str, next_step: str, *records: Record | None) -> Finding:
    return finding(case, "blind_spot", None, *records, summary=summary, fix=next_step)


def no_recall(case: Case, holder: Holder) -> Finding:
    if case.rejudged:
        lack = "no recall is on record for this moment, so a fresh recall or a replay is needed to judge it again"
    else:
        lack = "the recall's hits are not on record" if case.recalls else "no recall is on record"
    advice = next((each.recall_advice for each in case.evidence.source.reader.adapters if each.recall_advice), None)
    if case.evidence.recalls and case.question is None:
        advice = "Give the user's question with --question, so that the logged recall can be found."
    return blind_spot(
        case,
        f"The right fact was stored and live in {said(holder.memory)}, but {lack}. Either the search missed it or the model ignored it.",
        advice or _SEE_THE_RECALL,
        holder.memory,
    )


def source_out_of_reach(case: Case, memory: Memory, why: str) -> Finding:
    return blind_spot(
        case,
        f"The source of {said(memory)} cannot be reached: {why}.",
        "Add the conversation as a further --store (a chat transcript will do), and have every write name its source.",
        memory,
    )


def messages_missing(case: Case) -> str:
    """Why the messages prove no absence."""
    reasons = case.evidence.source.coverage.reasons("message", case.evidence.identity.asker)
    if case.evidence.source.cut:
        return case.evidence.source.cut
    return (
        reasons[0].rstrip(".")
        if reasons
        else "the messages are not all on record"
        if case.evidence.recorded("message")
        else "the store keeps no messages"
    )
