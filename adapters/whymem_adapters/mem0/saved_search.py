"""What Mem0's `search()` returns. It is in the plain shape already, and so is the output of its other calls."""

from whymem.adapter import RequestError
from whymem.adapter.searches import Output, SearchFormat, objects_in
from whymem.adapter.values import as_object

_EVENTS = ("ADD", "UPDATE", "DELETE", "NONE", "NOOP")
_HISTORY_KEYS = {"old_memory", "new_memory", "previous_value", "new_value"}
_STORED_KEYS = {"hash", "created_at", "createdAt", "updated_at", "updatedAt"}


def _refuse_other_calls(output: Output) -> None:
    """Taken for a search, any of these would make a fact that was never recalled look delivered."""
    results = list(objects_in(output))
    if any(result.get(key) is not None for result in results for key in ("score", "similarity", "distance")):
        return
    for result in results:
        # The TypeScript library puts the event in the metadata.
        event = result.get("event") or as_object(result.get("metadata")).get("event")
        if event in _EVENTS or _HISTORY_KEYS & result.keys():
            raise RequestError("this is what Mem0's add() or history() returned; save what search() returned")
        if "memory" in result and _STORED_KEYS & result.keys():
            raise RequestError("these have no scores, as from Mem0's get_all(); save what search() returned")


FORMAT = SearchFormat('Mem0 (a list, or {"results": [...]}, of `id` and `memory`)', _refuse_other_calls)
