"""Fuzz one of whymem's parsers with atheris. See README.md beside this file.

Usage: python fuzz/run.py TARGET [libFuzzer's options]
"""

import contextlib
import importlib
import json
import pickle
import pkgutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["whymem", "whymem_adapters"]):
    from targets import TARGETS

    import whymem_adapters

    if sys.argv[1:2] == ["any_file"]:
        for module in pkgutil.walk_packages(whymem_adapters.__path__, "whymem_adapters."):
            with contextlib.suppress(ImportError):
                importlib.import_module(module.name)

FIXTURES = Path(__file__).parents[1] / "fixtures"
_SEED_BYTES = 12_000


def seeds(target):
    if target == "times":
        return [b"2026-05-02T14:30:00.000+02:00", b"Sat, 2 May 2026 2:30 PM GMT", b"1777732200123", b"20260502"]
    if target == "csv_file":
        return [b'Chats\nrole;text\nuser;"a;\n""b"""\r\n']
    if target == "pickle":
        return [
            pickle.dumps({"__dict__": {"id": "a", "payload": {"data": {1, 2}}, "vector": [0.5]}}, n) for n in (2, 4)
        ]
    if target == "any_file":
        files = (path for path in sorted(FIXTURES.rglob("*")) if path.is_file() and "incidents" not in path.parts)
        return [path.read_bytes()[:_SEED_BYTES] for path in files if path.suffix not in (".py", ".db", ".sqlite")]
    stores = [path.read_bytes().splitlines(keepends=True) for path in sorted(FIXTURES.glob("incidents/*/store.jsonl"))]
    if target == "record":
        return [line for lines in stores for line in lines]
    arrays = [json.dumps(list(map(json.loads, stores[0][:3])), indent=indent).encode() for indent in (None, 1)]
    return [*(b"".join(lines[-3:]) for lines in stores), *arrays]


def main():
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: python fuzz/run.py {'|'.join(TARGETS)} [-max_total_time=60 ...]")
    target = sys.argv[1]
    corpus = Path(tempfile.gettempdir()) / "whymem-corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(target)):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = ["-max_total_time=60", "-timeout=20", f"-artifact_prefix={corpus}-", *sys.argv[2:]]
    atheris.Setup([sys.argv[0], str(corpus), *options], TARGETS[target])
    atheris.Fuzz()


if __name__ == "__main__":
    main()
