"""Native records of every kind, with the values that are hardest to store."""

import json

ADA = {"user": "ada", "agent": "support"}
RECORDS = [
    {
        "kind": "message",
        "id": "t:1",
        "scope": ADA,
        "thread": "t",
        "role": "user",
        "text": "I live in Leeds.",
        "at": "2026-05-02",
    },
    {
        "kind": "message",
        "id": "t:2",
        "scope": ADA,
        "thread": "t",
        "text": "ÉCOLE İzmir\0null_byte",
        "at": "2026-05-02 14:30",
    },
    {"kind": "message", "id": "名前", "scope": "博", "thread": "话", "text": "我住在北京 near東京tower", "seq": 1.5},
    {"kind": "message", "id": "t:4", "text": 'मैं दिल्ली में "रहता" हूँ\n\\', "at": "2026-05-02T14:30:00.000Z", "big": 2**70},
    {"kind": "memory", "id": "m1", "native_id": "17", "scope": ADA, "text": "Ada lives in Leeds.", "sources": ["t:1"]}
    | {"embedding": [0.1, 0.2], "at": "2026-05-02T14:30:00.000Z", "valid_at": "2026-05-01", "mood": {"a": [None]}},
    {"kind": "memory", "id": "m2", "scope": ADA, "text": "", "sources": [], "embedding": [0.5, 1], "live": False},
    {"kind": "memory", "id": "m3", "scope": {}, "text": "Rule", "embedding": ["nan", "inf", 1e300], "entities": ["e1"]},
    {"kind": "memory", "id": "m4", "scope": ADA, "text": "No vector", "embedding": [], "superseded_by": "m1"},
    {"kind": "audit", "id": "a1", "memory": "m1", "action": "update", "before": "York", "after": "Leeds", "job": "j1"},
    {"kind": "job", "id": "j1", "scope": ADA, "name": "ingest", "inputs": ["t:1"], "outputs": ["m1", "gone"]},
    {"kind": "recall", "id": "r1", "scope": ADA, "query": "Where?", "at": "2026-05-03T00:00:00.123456Z"}
    | {"hits": [{"memory": "m1", "score": 0.9}, {"text": "other", "returned": False}]},
    {"kind": "answer", "id": "x1", "scope": ADA, "text": "In York.", "recalls": ["r1"]},
    {"kind": "entity", "id": "e1", "scope": ADA, "name": "Ada", "aliases": ["ada@example.com"]},
    {"kind": "coverage", "id": "c1", "of": "message", "since": "2026-04-01", "reason": "kept for 30 days"},
]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
