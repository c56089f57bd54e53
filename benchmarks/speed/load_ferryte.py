"""Give ferryte the rows of a native file, through its public API. Run it with ferryte's own Python.

Usage: load_ferryte.py RECORDS.jsonl STATE_FOLDER
"""

import json
import sys
from pathlib import Path

import ferryte
from ferryte.adapters import BackendKind, RetrievalRecord, WriteRecord


def main(records, state):
    ferryte.instrument(config=ferryte.FerryteConfig(state_dir=state, auto_discover=False), adapters=[])
    lineage, backend = ferryte.get_lineage(), BackendKind("vector")
    texts, hits = {}, {}
    with records.open() as lines:
        for row in map(json.loads, lines):
            name, user = row["id"], row["scope"]["user"]
            if row["kind"] == "memory":
                # ferryte keeps a message only as the id of a source.
                texts[name] = row["text"]
                lineage.record_write(WriteRecord(backend, name, row["text"], row["sources"][0], user))
            elif row["kind"] == "recall":
                hits[name] = [hit["memory"] for hit in row["hits"]]
                for hit in row["hits"]:
                    memory = hit["memory"]
                    retrieval = RetrievalRecord(backend, row["query"], memory, texts[memory], hit["score"], user)
                    lineage.record_retrieval(retrieval)
            elif row["kind"] == "answer":
                used = hits[row["recalls"][0]]
                ferryte.record_answer(
                    answer_id=name, content=row["text"], query=row["question"], tenant_id=user, artifact_ids=used
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
