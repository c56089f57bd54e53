"""The table of causes. Their names are permanent; within a class, the first cause that holds is given.

A new cause needs an entry here, a rule in `_engine/diagnose`, and a section in `_views/explain`.
"""

from typing import Literal

from msgspec import Struct


class Cause(Struct, frozen=True):
    """All that the engine, the audit and the views need to know about a cause, apart from its rule."""

    class_: str
    headline: str
    """What happened, in a few plain words."""
    needs: str = ""
    """The kinds of record without which it cannot be seen. `|` joins kinds of which one will do."""
    rank: int = 0
    """Its place in an audit, from 1: a leak first, then what misleads an agent today, then what the agent lacks."""
    check: str | None = None
    """The audit check that a finding fails. None, as is `prevention`, if the cause is not a failure."""
    station: str | None = None
    """Where the right fact stops on its way to the agent. None if the cause says nothing about that."""
    prevention: str | None = None
    """General advice that would catch the next incident. A finding's own `fix` repairs this one."""
    onset: Literal["recorded", "unknown", "one_moment"] = "recorded"
    """When the fault began: at the culprit's time, at any time since, or it is seen in one search or answer only."""
    torn_read: bool = False
    """It says that two parts of a store disagree, which a write between two reads can fake. Read them again."""
    missing_source: bool = False
    """It says that a source does not exist, so it does not hold if a table of sources could not be read."""


CAUSES = {
    "foreign_scope": Cause(
        "wrong_source",
        "someone else's memory was used",
        needs="memory|audit",
        rank=1,
        check="identity",
        prevention="Add the asker's filter in one place that every search passes through, and test with two users "
        "that neither is served the other's memories.",
        onset="one_moment",
    ),
    "retired_but_served": Cause(
        "wrong_source",
        "a retired memory is still in use",
        needs="memory|audit",
        rank=2,
        check="content",
        prevention="Test that a memory cannot be recalled once it is retired, and review the rules built on a memory "
        "whenever it is retired.",
        onset="unknown",
    ),
    "relearned": Cause(
        "wrong_source",
        "a deleted memory was learned again",
        needs="memory|audit message",
        rank=3,
        check="content",
        prevention="Keep a marker for each deletion, and have extraction skip what was said before it.",
    ),
    "feedback_loop": Cause(
        "wrong_source",
        "a memory rests only on its own echo",
        needs="memory|audit message",
        rank=7,
        check="chains",
        prevention="Pass extraction only what the user wrote, without the memories that were put into the prompt.",
    ),
    "distorted": Cause(
        "wrong_source",
        "a memory misstates its source",
        needs="memory|audit message",
        rank=6,
        check="chains",
        prevention="Before storing a memory, check that its names, numbers and dates occur in its source.",
    ),
    "ungrounded": Cause(
        "wrong_source",
        "the agent stored its own words as fact",
        needs="memory|audit message",
        rank=20,
        check="chains",
        prevention="Record the role of each memory's source, and keep a memory out of recalls while the agent is its "
        "only source.",
        missing_source=True,
    ),
    "unsourced": Cause(
        "wrong_source",
        "a memory says what nobody said",
        needs="memory|audit message",
        rank=21,
        check="chains",
        prevention="Refuse a write that names no source, and record who made each direct edit.",
        torn_read=True,
        missing_source=True,
    ),
    "stale": Cause(
        "wrong_source",
        "a memory is out of date",
        needs="memory",
        rank=22,
        check="content",
        prevention="Store the date as of which each fact is true, and give facts that change an expiry that the "
        "search respects.",
    ),
    "bad_source": Cause(
        "wrong_source",
        "a memory repeats a source that was wrong",
        needs="memory|audit message",
        rank=31,
        check="chains",
        prevention="Give each source an owner and a date, and ingest it again when it changes.",
        onset="unknown",
    ),
    "split_identity": Cause(
        "failed_join",
        "the fact is under another identity",
        needs="memory",
        rank=13,
        check="identity",
        station="same identity",
        prevention="Resolve identities in one function that both writes and searches call.",
    ),
    "dangling_id": Cause(
        "failed_join",
        "a cited source does not exist",
        needs="memory",
        rank=19,
        check="chains",
        prevention="Enforce source ids with a foreign key, or run whymem audit on a schedule to find those that lead "
        "nowhere.",
        onset="unknown",
        torn_read=True,
        missing_source=True,
    ),
    "over_merge": Cause(
        "failed_join",
        "two different things were merged",
        needs="memory message",
        rank=12,
        check="identity",
        prevention="Require a second matching attribute before two entities merge, and log each merge so that it can "
        "be undone.",
    ),
    "unsearchable": Cause(
        "retrieval_miss",
        "the search cannot reach the memory",
        needs="memory",
        rank=17,
        check="vectors",
        station="ranked",
        prevention="Check on a schedule that every live memory has a valid vector of the model's length.",
        onset="unknown",
    ),
    "not_loaded": Cause(
        "retrieval_miss",
        "the fact never reached the prompt",
        needs="memory recall",
        rank=18,
        check="recalls",
        station="delivered",
        prevention="Warn when a write takes a file past its load limit, and keep each memory short enough to be "
        "returned whole.",
    ),
    "inverted_scores": Cause(
        "retrieval_miss",
        "the search ranks the worst hits first",
        needs="recall",
        rank=16,
        check="recalls",
        station="ranked",
        prevention="Test that a search for a memory's own text returns that memory first.",
        onset="one_moment",
    ),
    "crowded_out": Cause(
        "retrieval_miss",
        "duplicates filled the search's limit",
        needs="memory recall",
        rank=26,
        check="content",
        station="ranked",
        prevention="Drop near duplicates from the hits before the limit is applied.",
        onset="one_moment",
    ),
    "below_cutoff": Cause(
        "retrieval_miss",
        "the fact scored under the cutoff",
        needs="recall",
        rank=28,
        check="recalls",
        station="ranked",
        prevention="Keep a set of real questions with their right memories, and choose the cutoff by measuring "
        "against it.",
        onset="one_moment",
    ),
    "outranked": Cause(
        "retrieval_miss",
        "other memories outranked the fact",
        needs="memory recall",
        rank=29,
        check="recalls",
        station="ranked",
        prevention="Keep a set of real questions with their right memories, and measure each change of ranking or "
        "limit against it.",
        onset="one_moment",
    ),
    "not_returned": Cause(
        "retrieval_miss",
        "the search left the fact out",
        needs="memory recall",
        rank=30,
        check="recalls",
        station="ranked",
        prevention="After a write, check that a search for the memory's own text finds it.",
        onset="one_moment",
    ),
    "overwritten": Cause(
        "silent_conflict",
        "a weaker source overwrote the fact",
        needs="audit",
        rank=8,
        check="content",
        station="live",
        prevention="Hold back for review any update that contradicts a value which the user gave.",
    ),
    "drift": Cause(
        "silent_conflict",
        "a new pattern opposes an old rule",
        needs="memory|audit",
        rank=11,
        check="content",
        prevention="Raise an alert when a new heuristic contradicts a well-reinforced one, so that a person chooses.",
    ),
    "both_live": Cause(
        "silent_conflict",
        "two live memories disagree",
        needs="memory|audit",
        rank=10,
        check="content",
        prevention="Run whymem audit on a schedule, to find contradictions before an answer does.",
    ),
    "raced": Cause(
        "missing_settlement",
        "the fact was stored after the search",
        needs="memory|audit",
        rank=27,
        check="settlement",
        station="settled",
        prevention="Measure the time from submitting a write to its settling, and alert when it exceeds the gap "
        "between turns.",
    ),
    "never_settled": Cause(
        "missing_settlement",
        "the write never finished",
        needs="job",
        rank=15,
        check="settlement",
        station="settled",
        prevention="Retry failed jobs, and keep those that still fail in a queue that someone owns.",
        torn_read=True,
    ),
    "phantom_write": Cause(
        "missing_settlement",
        "a logged change never reached the store",
        needs="memory audit|job",
        rank=4,
        check="settlement",
        station="stored",
        prevention="Reconcile the audit rows with the store on a schedule, which whymem audit does.",
        torn_read=True,
    ),
    "false_marker": Cause(
        "missing_settlement",
        "a job took the fact and wrote nothing",
        needs="job",
        rank=14,
        check="settlement",
        station="stored",
        prevention="Alert when a job consumes inputs and writes nothing.",
        torn_read=True,
    ),
    "wiped": Cause(
        "missing_settlement",
        "many memories vanished at once",
        needs="memory|audit",
        rank=5,
        check="settlement",
        station="live",
        prevention="Stop any maintenance run that would remove more than a set share of a scope's memories.",
    ),
    "wrongly_superseded": Cause(
        "missing_settlement",
        "a true memory was retired for another",
        needs="memory|audit",
        rank=9,
        check="settlement",
        station="live",
        prevention="Retire a memory only for one that gives another value for the same thing, and alert when one "
        "write retires several.",
    ),
    "lost": Cause(
        "missing_settlement",
        "the fact was stored and then lost",
        needs="memory|audit",
        rank=23,
        check="settlement",
        station="live",
        prevention="Have pruning and expiry retire rows and not delete them, and review a sample of what they remove.",
    ),
    "never_extracted": Cause(
        "missing_settlement",
        "the fact was said and never stored",
        needs="memory message",
        rank=24,
        check="settlement",
        station="stored",
        prevention="Sample conversations on a schedule, and measure how many of their facts reach the store.",
    ),
    "ignored_status": Cause(
        "not_memory",
        "the agent answered from an empty search",
        needs="recall",
        rank=25,
        check="recalls",
        prevention="Add a test in which the recall has nothing, and the agent must say that it does not know.",
        onset="one_moment",
    ),
    "ignored_evidence": Cause(
        "not_memory",
        "the agent was given the fact and ignored it",
        needs="recall",
        rank=32,
        check="chains",
        prevention="Add this question and these hits to the tests of the prompt.",
        onset="one_moment",
    ),
    "unsupported": Cause(
        "not_memory",
        "the answer did not come from memory",
        needs="recall",
        rank=34,
        check="chains",
        prevention="Check an answer's names and numbers against the hits before it is sent.",
        onset="one_moment",
    ),
    "nothing_relevant": Cause(
        "not_memory",
        "memory held nothing on the subject",
        needs="recall",
        rank=33,
        check="chains",
        prevention="Count the recalls that come back empty, to learn what people expect the agent to know.",
        onset="one_moment",
    ),
    "verified": Cause("intact", "no memory fault found"),
    "blind_spot": Cause("undetermined", "the records stop short of a verdict"),
    "needs_reading": Cause("undetermined", "two texts need a reader"),
    "ambiguous": Cause("undetermined", "several records fit"),
    "not_found": Cause("undetermined", "no record fits"),
}
CLASS_OF = {name: cause.class_ for name, cause in CAUSES.items()}
CLASSES = {class_: tuple(name for name in CAUSES if CLASS_OF[name] == class_) for class_ in CLASS_OF.values()}


def is_failure(class_name: str) -> bool:
    """Whether a class names something that went wrong, in memory or outside it."""
    return class_name not in ("intact", "undetermined")


def is_memory_fault(class_name: str) -> bool:
    """Whether a class names something that went wrong in the store or its search."""
    return is_failure(class_name) and class_name != "not_memory"


def tone_of(class_name: str) -> str:
    """failure, intact or undetermined."""
    return "failure" if is_failure(class_name) else class_name


def class_title(class_name: str) -> str:
    return class_name.replace("_", " ")
