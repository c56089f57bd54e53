"""The Letta Code fixture as it lay on disk, with its git repository rebuilt."""

import os
import shutil
import subprocess
from pathlib import Path

FIXTURE = Path(__file__).resolve().parents[2] / "fixtures" / "letta" / "code"


def git(folder: Path, *arguments: str, given: bytes | None = None, author: str = "dev@example.com") -> str:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
    command = ["git", "-C", folder, "-c", "user.name=Dev", "-c", f"user.email={author}", *arguments]
    return subprocess.run(command, input=given, env=environment, capture_output=True, check=True).stdout.decode()


def restore(parent: Path) -> Path:
    """Make `parent/lc-local-backend`."""
    backend = shutil.copytree(FIXTURE, parent / "lc-local-backend", ignore=shutil.ignore_patterns("cases.jsonl"))
    for stream in backend.glob("memfs/*/history.fast-export"):
        memory = stream.with_name("memory")
        git(memory, "init", "-q", "-b", "main")
        git(memory, "fast-import", "--quiet", given=stream.read_bytes())
        git(memory, "read-tree", "HEAD")
        stream.unlink()
    return backend
