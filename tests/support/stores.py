"""Small native stores, built in a test.

A record is a dict. Its time is a day of March 2026 or an ISO text; within a day, a message comes before its job,
its memory, a recall and an answer. Records are Ada's unless given a scope, and a field set to None is left out.
"""

import json

QUESTION = "Which city do I live in?"
WRONG = "You live in Leeds."
RIGHT = "Ada lives in York"


def day(number, clock="12:00:00"):
    return f"2026-03-{number:02}T{clock}Z"


def _record(kind, id, at, clock, fields):
    at = day(at, clock) if isinstance(at, int) else at
    return edit({"kind": kind, "id": id, "scope": "ada", "at": at}, **fields)


def edit(record, **fields):
    return {key: value for key, value in (record | fields).items() if value is not None}


def message(id, text, at, **fields):
    return _record("message", id, at, "09:00:00", {"text": text, "role": "user", "thread": f"chat-{id}"} | fields)


def job(id, at, **fields):
    return _record("job", id, at, "09:00:01", {"name": "ingest"} | fields)


def memory(id, text, at, *sources, **fields):
    return _record("memory", id, at, "09:00:05", {"text": text, "sources": list(sources) or None} | fields)


def audit(id, action, memory, at, **fields):
    return _record("audit", id, at, "09:00:05", {"action": action, "memory": memory} | fields)


def entity(id, name, **fields):
    return _record("entity", id, 1, "08:00:00", {"name": name} | fields)


def coverage(of, **fields):
    return {"kind": "coverage", "id": f"coverage-{of}", "of": of} | fields


def recall(*hits, id="r1", at=10, **fields):
    """A hit is a memory's id, or the whole hit."""
    hits = [{"memory": hit} if isinstance(hit, str) else hit for hit in hits]
    return _record("recall", id, at, "15:00:00", {"query": QUESTION, "status": "ok", "hits": hits} | fields)


def answer(text=WRONG, *, id="a1", at=10, **fields):
    return _record("answer", id, at, "15:00:02", {"text": text, "question": QUESTION, "recalls": ["r1"]} | fields)


def asked(*hits, says=WRONG, at=10, scope="ada", **fields):
    """The recall r1, which takes the fields, and the answer a1."""
    return [recall(*hits, at=at, scope=scope, **fields), answer(says, at=at, scope=scope)]


def _told(number, words, text, at, scope, fields):
    stored = edit(memory(f"m{number}", text, at, f"s{number}", scope=scope), **fields)
    return [message(f"s{number}", words, at, scope=scope), stored]


def cello(scope="ada", **fields):
    """A fact beside the point: the message s0 and the memory m0, which takes the fields."""
    return _told(0, "I play the cello.", "Ada plays the cello.", 1, scope, fields)


def leeds(scope="ada", **fields):
    """The old fact, of day 2: s1 and m1."""
    return _told(1, "I live in Leeds.", "Ada lives in Leeds.", 2, scope, fields)


def york(scope="ada", **fields):
    """The right fact, of day 5: s2 and m2."""
    return _told(2, "I live in York now.", "Ada lives in York.", 5, scope, fields)


def flatten(items):
    for item in items:
        if isinstance(item, list | tuple):
            yield from flatten(item)
        else:
            yield item


def write(path, *items):
    """Write records, lists of them, and raw lines."""
    lines = (item if isinstance(item, str) else json.dumps(item) for item in flatten(items))
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def verdict(trace):
    return trace["verdict"]["cause"], trace["verdict"]["culprit"]


def causes(trace):
    return {each["cause"] for each in [trace["verdict"], *trace["findings"]]}


def hops(trace):
    return {(hop["from"], hop["to"]): hop["basis"] for hop in trace["hops"]}
