"""unsearchable: a memory's vector is missing, malformed, or not that of its text."""

import math
from collections import Counter
from collections.abc import Sequence

from whymem._engine.diagnose.finding import cite, finding
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import Holder
from whymem._engine.walk.vectors import PEERS, sharing_its_vector, with_peer_vectors
from whymem._judge.questions import Says
from whymem._model.records import Memory, time_key
from whymem._model.times import surely_before
from whymem._model.trace import Finding


def vector_fault(memory: Memory, usual_length: int | None) -> str | None:
    """What is wrong with a memory's vector, given the length that its peers' have."""
    vector = memory.embedding
    if memory.searchable is False:
        return "the store marks it as one that the index cannot return"
    if surely_before(memory.embedded_at, memory.updated_at):
        return "its vector is older than its text"
    if vector is None:
        return "it has no vector, and other memories have one" if usual_length else None
    if usual_length and len(vector) != usual_length:
        return f"its vector has {len(vector)} numbers where the others have {usual_length}"
    if not all(map(math.isfinite, vector)):
        return "its vector holds numbers that are not finite"
    return None if any(vector) else "its vector is all zeros" if vector else "its vector is empty"


def unsearchable(case: Case, holder: Holder, *, proven: bool = False) -> Finding | None:
    memory = holder.memory
    if case.history.is_audit_only(memory) or (holder.served is not None and holder.served.hit.returned):
        return None
    own, *others = with_peer_vectors(case, memory)
    lengths = Counter(len(memory.embedding) for memory in others if memory.embedding)
    if fault := vector_fault(own, lengths.most_common(1)[0][0] if lengths else None):
        return bad_vector(case, memory, fault, proven=proven)
    sharing = sharing_its_vector(case, own, others)
    fault = shared_vector(case, own, sorted(sharing, key=time_key)) or _embedded_again(case, own, others[:PEERS])
    return bad_vector(case, memory, fault, *sharing[:2], proven=False) if fault else None


def bad_vector(case: Case, memory: Memory, fault: str, *others: Memory, proven: bool) -> Finding:
    return finding(
        case, "unsearchable", memory, *case.recalls[:1], *others,
        summary=f"The right fact is in {cite(memory)}, and the search cannot find it: {fault}.",
        fix=f"Embed {memory.id} again with the store's model, and make a write fail when its embedding does.",
        proven=proven,
    )  # fmt: skip


def shared_vector(case: Case, memory: Memory, sharing: Sequence[Memory]) -> str | None:
    """The fault of a memory whose very vector these others have too. Of just two, the first is taken to own it."""
    unrelated = [
        other
        for other in sharing[:PEERS]
        if case.lookup.mentions(other.text, memory.text) is Says.NO
        and case.lookup.mentions(memory.text, other.text) is Says.NO
        and other.text != memory.text
    ]
    if not unrelated or (len(unrelated) == 1 and not surely_before(unrelated[0].at, memory.at)):
        return None
    return f"it has the very same vector as {cite(unrelated[0])}" + (
        f" and {len(unrelated) - 1} more" if len(unrelated) > 1 else ""
    )


def foreign_vector(agreement: float) -> str:
    return f"its vector was made by another model or from another text (cosine {agreement:.2f})"


def _embedded_again(case: Case, memory: Memory, peers: Sequence[Memory]) -> str | None:
    """With an embedder that reproduces a peer's vector, whether it reproduces this one."""
    stored = case.history.memory(memory.id)
    if case.replay is None or stored is None or stored.text != memory.text:
        return None
    from whymem._engine.replay.checking import check_vectors
    from whymem._engine.replay.embedder import EmbedderError
    from whymem._engine.replay.loading import load_embedder

    try:
        stale = check_vectors(load_embedder(case.replay), [memory, *peers]).stale
    except EmbedderError:
        # The replay has already said why the embedder cannot be used.
        return None
    return foreign_vector(stale[memory.id]) if memory.id in stale else None
