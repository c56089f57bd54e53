"""Timing whole processes."""

import json
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# A child starts with its parent's peak memory, so a bare interpreter does the launching.
_LAUNCHER = """
import os, resource, sys, time
if seconds := int(sys.argv.pop(1)):
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
wall = time.perf_counter() - started
megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
with open(sys.argv[1], "w") as file:
    file.write(repr([wall, usage.ru_utime + usage.ru_stime, megabytes, os.waitstatus_to_exitcode(status)]))
"""


@dataclass
class Run:
    wall: float
    cpu: float
    megabytes: float
    status: int
    stdout: str
    stderr: str


@dataclass
class Job:
    """A command, the test of its result, and its runs so far."""

    command: list
    is_right: Callable[[Run], bool]
    runs: list[Run] = field(default_factory=list)
    wrong: Run | None = None
    patience: int = 0
    """The seconds of CPU after which it is stopped, if any."""
    stopped: bool = False

    def run(self, *, counted=True):
        run = measure(self.command, self.patience)
        if self.patience and run.status == -signal.SIGKILL:
            self.stopped = True
            return
        try:
            right = self.is_right(run)
        except (ValueError, LookupError):
            right = False
        if not right:
            self.wrong = run
            print(f"wrong result: {self.command}\n{run.stdout[:600]}\n{run.stderr[-600:]}", file=sys.stderr)
        elif counted:
            self.runs.append(run)

    @property
    def wall(self):
        """The median time, or None if any run was stopped or gave a wrong result."""
        return None if self.wrong or self.stopped else statistics.median(run.wall for run in self.runs)

    @property
    def cpu(self):
        return statistics.median(run.cpu for run in self.runs)

    def __str__(self):
        if self.stopped:
            return f"stopped after {self.patience} s of CPU"
        if self.wrong:
            return "WRONG RESULT"
        return f"{self.wall:.2f} s (CPU {self.cpu:.2f} s), {max(run.megabytes for run in self.runs):.0f} MB"


def measure(command, patience=0):
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder) / "usage"
        launch = [sys.executable, "-S", "-c", _LAUNCHER, str(patience), usage, *command]
        done = subprocess.run(launch, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
        return Run(*json.loads(usage.read_text()), done.stdout, done.stderr)


def in_turns(jobs, runs, *, warm_up=True):
    """Run each job in turn, so that a change in the machine's load falls on all alike."""
    for turn in range(-warm_up, runs):
        for job in jobs:
            if not (job.wrong or job.stopped):
                job.run(counted=turn >= 0)
