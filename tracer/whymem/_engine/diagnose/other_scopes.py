"""The right fact under an address, where the asker has a user id, or the other way round.

No alias joins the two, so only texts can suggest that they are one person, and the finding is always a close call.
"""

import re

from whymem._engine.diagnose.finding import cite, close_call, finding
from whymem._engine.evidence.identity import normalize_name
from whymem._engine.walk.case import Case
from whymem._engine.walk.forward import ForwardResult
from whymem._engine.walk.other_scopes import alias_clue, differing_key, holder_among, memories_by_scope
from whymem._model.scopes import format_scope
from whymem._model.trace import Finding


def possible_alias(case: Case, forward: ForwardResult) -> Finding | None:
    """`split_identity`, if a scope that may be the asker's holds the fact. It cites no other record of that scope."""
    fact = forward.part or forward.fact
    for memories in memories_by_scope(case, fact):
        scope = memories[0].scope or {}
        if (clue := alias_clue(case, scope)) and (memory := holder_among(case, fact, memories)):
            proof = clue.record if clue.is_askers else None
            shows = "gives that address" if clue.gives_address else "has the names in the address"
            why = f"{cite(proof) if proof else f'a record of {clue.user_id}'} {shows}"
            found = finding(
                case, "split_identity", memory, *case.recalls[:1], proof,
                summary=f"The right fact is in {cite(memory)} under {format_scope(scope)}, and the search asked for "
                f"{format_scope(case.evidence.identity.search)}. The two may be one person: {why}.",
                fix="Check first that the two scopes are one person. If so, move the memories to one of them, and "
                "resolve addresses to user ids at every write and search.",
            )  # fmt: skip
            return close_call(found)
    return None


def lookalike_note(case: Case, forward: ForwardResult) -> str | None:
    """A like name alone, as in `ada` and `ada@example.org`, is too little for a finding or a quotation."""
    fact, asker = forward.part or forward.fact, case.evidence.identity.asker
    for memories in memories_by_scope(case, fact):
        scope = memories[0].scope or {}
        key = differing_key(asker, scope) or ""
        names = {re.sub(r"[\W_]", "", normalize_name(re.split("[+@]", side[key])[0])) for side in (asker, scope)}
        if len(names) == 1 and holder_among(case, fact, memories):
            return (
                f"a memory under {format_scope(scope)} holds the right fact; if that is the same person, "
                "this is a split identity"
            )
    return None
