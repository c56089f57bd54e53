"""What jobs and audit rows point to, fetched if it lies outside the slice."""

from collections.abc import Sequence

from whymem._engine.walk.case import Case
from whymem._model.records import Audit, Job, Memory, Message


def inputs_of(case: Case, job: Job) -> list[Message | Memory]:
    case.cache.prefetch(job.inputs or ())
    return [record for key in job.inputs or () if isinstance(record := case.cache.get(key), Message | Memory)]


def unstored_outputs(case: Case, job: Job) -> list[str]:
    """The ids that a job claims to have written, and that no row has, readable or not."""
    case.cache.prefetch(job.outputs or ())
    unread = {gap.id for gap in case.evidence.source.gaps}
    return [
        key for key in job.outputs or () if not case.cache.all(key, "memory", "entity", "message") and key not in unread
    ]


def fetch_job(case: Case, job: Job) -> None:
    """Bring all that a job names into the case, in one read."""
    case.cache.prefetch((*(job.inputs or ()), *(job.outputs or ())))


def job_of(case: Case, row: Audit) -> Job | None:
    case.cache.prefetch([row.job] if row.job else ())
    return job if isinstance(job := case.cache.get(row.job, "job"), Job) else None


def messages_named(case: Case, keys: Sequence[str]) -> list[Message]:
    case.cache.prefetch(keys)
    return [record for key in keys if isinstance(record := case.cache.get(key), Message)]
