"""What the Recorder costs an application: python benchmarks/recorder.py [RECORDS]"""

import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from whymem import Recorder

TEXT = "I moved to Lisbon last spring, and I would rather not fly back to Berlin for the review. " * 2
HITS = [{"id": str(uuid.uuid4()), "memory": TEXT[:70], "score": 0.9 - rank / 50} for rank in range(20)]


class InstantClient:
    """Mem0's signatures with no work behind them, so that all of the time is the wrapper's."""

    def add(self, messages, *, user_id=None):
        return {"results": [{"id": HITS[0]["id"], "event": "ADD"}]}

    def search(self, query, *, top_k=20, filters=None, threshold=0.1):
        return {"results": HITS[:top_k]}


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        recorder = Recorder(Path(folder) / "agent.jsonl")
        memory = recorder.wrap_mem0(InstantClient())
        calls = {
            "message": lambda: recorder.message(TEXT, scope="ada", thread="t1"),
            "answer": lambda: recorder.answer(TEXT, question="Where do I live?", recalls=["r1"], scope="ada"),
            "recall of 5 hits": lambda: recorder.recall("Where do I live?", HITS[:5], scope="ada", top_k=5),
            "recall of 20 hits": lambda: recorder.recall("Where do I live?", HITS, scope="ada", top_k=20),
            "Mem0 search of 20 hits": lambda: memory.search("Where do I live?", filters={"user_id": "ada"}),
            "Mem0 add (3 records)": lambda: memory.add(TEXT, user_id="ada"),
        }
        for name, call in calls.items():
            times = sorted(timed(call) for _ in range(count))
            print(f"{name:24} median {statistics.median(times):.3f} ms   99th percentile {times[-count // 100]:.3f} ms")
        if recorder.dropped:
            sys.exit(f"{recorder.dropped} records were not written, so these times mean nothing")
    script = "import time; t = time.perf_counter(); from whymem import Recorder; print(time.perf_counter() - t)"
    imports = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9)]
    print(f"{'import':24} median {1000 * statistics.median(imports):.1f} ms")


def timed(call):
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
