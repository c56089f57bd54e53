"""Time whymem, and ferryte on the same rows, as whole processes. See README.md beside this file."""

import argparse
import itertools
import json
import os
import platform
import sys
import tempfile
from functools import partial
from pathlib import Path

import rows
from timing import Job, in_turns

import stores

WHYMEM = Path(sys.executable).with_name("whymem")
WORK = (
    "snapshot",
    "trace",
    "postgres",
    "batch",
    "jsonl",
    "qdrant",
    "shapes",
    "startup",
    "scope",
    "scopes",
    "audit",
    "source",
    "impact",
    "langgraph",
)
SHAPES = (
    ("a thread of {:,} turns", rows.long_thread, 500),
    ("a chain of {:,} memories", rows.deep_chain, 100),
    ("a memory with {:,} sources", rows.many_sources, 2000),
)
LINEAGES = (("{:,} edits of one memory", rows.edited, 1000), ("a chain of {:,} memories", rows.derived, 10_000))
# A million memories and their messages are just over the default limit.
UNLIMITED = ["--max-records", "9000000"]


class Bench:
    def __init__(self, options):
        self.options = options
        self.data = options.data.resolve() / f"rows-{rows.VERSION}"
        self.data.mkdir(parents=True, exist_ok=True)
        self.wrong_results = 0

    def snapshot(self):
        for size in self.options.sizes:
            job = self._snapshot_job(size)
            in_turns([job], 1, warm_up=False)
            self._report(f"take a snapshot, {size:,} memories", job)

    def trace(self):
        for size in self.options.sizes:
            snapshot = stores.snapshot(stores.native(self.data, size), WHYMEM)
            self._compare(f"trace on a snapshot, {size:,}", snapshot, size, rows.WRONG)
            self._compare(f"the same by a rare word, {size:,}", snapshot, size, rows.RARE)
            self._compare(f"the same with no scope given, {size:,}", snapshot, size, rows.WRONG, scoped=False)

    def postgres(self):
        sys.path.append(str(stores.HERE.parents[1] / "tests"))
        from support.postgres import running_postgres

        with running_postgres() as server:
            for size in self.options.sizes:
                mapping = stores.postgres_mapping(self.data, size, server.create_database())
                self._compare(f"trace on PostgreSQL, {size:,}", mapping, size, rows.WRONG)

    def batch(self):
        records, requests = rows.batch(2000, 250)
        store = stores.write_lines(self.data / "batch.jsonl", records)
        file = stores.write_lines(self.data / "requests.jsonl", requests)

        def is_right(run):
            pairs = zip(run.stdout.splitlines(), requests, strict=True)
            return all(_blames(line, request["culprit"]) for line, request in pairs)

        job = Job([WHYMEM, "trace", "--batch", file, "--store", store, "--json"], is_right)
        in_turns([job], self.options.runs)
        rate = f"{len(requests) / job.wall:.0f} traces a second" if job.wall else ""
        self._report(f"a batch of {len(requests)} on one scope of 2,000", job, remark=rate)

    def jsonl(self):
        for size in self.options.sizes:
            self._scan(f"trace on JSON Lines, {size:,}", stores.native(self.data, size), rows.CULPRIT)

    def qdrant(self):
        # With its vectors, a million points would take 4 GB.
        for size in sorted({min(size, 100_000) for size in self.options.sizes}):
            self._scan(
                f"trace on local Qdrant, {size:,}", stores.qdrant(self.data, size), stores.point_id(rows.CULPRIT)
            )

    def shapes(self):
        for name, make, usual in SHAPES:
            for size in (usual, 10 * usual):
                store = stores.write_lines(self.data / "shape.jsonl", make(size))
                job = Job([WHYMEM, "trace", "start", "--store", store, "--json"], _is_intact)
                in_turns([job], self.options.runs)
                self._report(name.format(size), job)

    def startup(self):
        store = stores.generated(self.data, "loose-10", rows.loose(10))
        self._beside_baseline("trace on 10 memories", lambda whymem: _trace_job(store, whymem=whymem))

    def scope(self):
        for size in self.options.trace_sizes:
            store = stores.generated(self.data, f"loose-{size}", rows.loose(size))
            name = f"on a snapshot of one loosely worded scope, {size:,}"
            self._beside_baseline(f"trace of a wrong answer {name}", partial(_trace_on_snapshot, store))
            self._beside_baseline(
                f"trace of an ordinary memory {name}", partial(_memory_job, store, f"mem-{size // 2}")
            )

    def scopes(self):
        for size in self.options.sizes:
            store = stores.generated(self.data, f"loose-{size}-scopes", rows.loose(size, users=rows.USERS))
            name = f"trace on a snapshot of {rows.USERS} loosely worded scopes, {size:,}"
            self._beside_baseline(name, partial(_trace_on_snapshot, store))

    def audit(self):
        for size in self.options.scope_sizes:
            store = stores.generated(self.data, f"loose-{size}", rows.loose(size))
            audit = partial(_job, ["audit", "--store", store, "--json"], _finds_conflict)
            self._beside_baseline(f"audit of one loosely worded scope, {size:,}", audit, once=size > 10_000)

    def source(self):
        for shape, size in itertools.product(("prose", "log"), self.options.source_sizes):
            store = stores.generated(self.data, f"source-{shape}-{size:g}", rows.long_source(int(size * 1e6), shape))
            command = ["report", "start", "--store", store, "-o", self.data / "report.md", "--force"]
            report = partial(_job, command, lambda run: "wrong_source (distorted)" in run.stderr)
            self._beside_baseline(f"report on a source of {size:g} MB of {shape}", report)

    def impact(self):
        for (name, make, usual), times in itertools.product(LINEAGES, self.options.times):
            store = stores.generated(self.data, f"{make.__name__}-{usual * times}", make(usual * times))
            impact = partial(_job, ["impact", "start", "--store", store, "--json"], _reaches_last)
            self._beside_baseline(f"impact, {name.format(usual * times)}", impact, once=True)
            if times > 1:
                continue
            trace = partial(_job, ["trace", "last", "--store", store, "--json"], _reaches_start)
            self._beside_baseline("a trace of the last memory in the same store", trace, once=True)

    def langgraph(self):
        for threads in (500 * times for times in self.options.times):
            store, culprit = stores.langgraph(self.data, threads), stores.point_id("2-4")
            name = f"trace on LangGraph, {threads:,} threads, ten to a user"
            self._beside_baseline(name, partial(_trace_job, store, rows.WRONG, culprit))

    def _beside_baseline(self, name, make_job, *, once=False):
        """`make_job` is given the `whymem` to run."""
        jobs = [make_job(whymem=whymem) for whymem in (WHYMEM, self.options.baseline) if whymem]
        for job in jobs[1:]:
            job.patience = self.options.patience
        in_turns(jobs, 1 if once else self.options.runs, warm_up=not once)
        ours, remark = jobs[0], f"baseline: {jobs[1]}" if jobs[1:] else ""
        if jobs[1:] and ours.wall and jobs[1].wall:
            remark += f"; {jobs[1].wall / ours.wall:.1f} times as fast (CPU {jobs[1].cpu / ours.cpu:.1f})"
        self._report(name, ours, remark=remark)

    def _snapshot_job(self, size):
        store, target = stores.native(self.data, size), self.data / "timed.whymem"
        with store.open() as lines:
            count = sum(1 for _ in lines)
        command = [WHYMEM, "snapshot", "--store", store, "-o", target, "--force"]
        return Job(command, lambda run: run.status == 0 and f"wrote {count:,} records" in run.stderr)

    def _scan(self, name, store, culprit):
        job = _trace_job(store, rows.WRONG, culprit)
        in_turns([job], 1, warm_up=False)
        self._report(name, job)

    def _compare(self, name, store, size, answer, *, scoped=True):
        ours, theirs = _trace_job(store, answer, rows.CULPRIT, scoped=scoped), None
        if environment := self.options.ferryte:
            state = stores.ferryte_state(self.data, size, environment.resolve())
            command = [environment.resolve() / "bin" / "ferryte", "--state-dir", state, "why", answer, "--json"]
            theirs = Job(command + (["--tenant", rows.ASKER] if scoped else []), _lists_culprit)
        in_turns([job for job in (ours, theirs) if job], self.options.runs)
        ratio = f"{theirs.wall / ours.wall:.1f} times as fast" if theirs and theirs.wall and ours.wall else ""
        self._report(name, ours, theirs, ratio)

    def _report(self, name, ours, theirs=None, remark=""):
        self.wrong_results += bool(ours.wrong)
        print(f"| {name} | {ours} | {theirs or ''} | {remark} |", flush=True)


def _job(arguments, is_right, *, whymem):
    return Job([whymem, *arguments], is_right)


def _trace_on_snapshot(store, *, whymem):
    return _trace_job(stores.snapshot(store, whymem), whymem=whymem)


def _memory_job(store, memory, *, whymem):
    command = [whymem, "trace", memory, "--store", stores.snapshot(store, whymem), "--json", *UNLIMITED]
    return Job(command, partial(_has_its_source, memory))


def _trace_job(store, answer=rows.WRONG, culprit=rows.CULPRIT, *, scoped=True, whymem=WHYMEM):
    command = [whymem, "trace", answer, "--expected", rows.RIGHT, "--store", store, "--json", *UNLIMITED]
    return Job(command + (["--scope", rows.ASKER] if scoped else []), lambda run: _blames(run.stdout, culprit))


def _blames(output, culprit):
    verdict = json.loads(output)["verdict"]
    return (verdict["class"], verdict["cause"], verdict["culprit"]) == ("silent_conflict", "both_live", culprit)


def _finds_conflict(run):
    findings = (
        member for found in json.loads(run.stdout)["findings"] for member in (found, *found.get("instances", ()))
    )
    return any((found["cause"], found["culprit"]) == ("both_live", "mem-old-code") for found in findings)


def _has_its_source(memory, run):
    return any(
        (hop["from"], hop["to"]) == (memory, memory.replace("mem", "msg")) for hop in json.loads(run.stdout)["hops"]
    )


def _reaches_start(run):
    return any(hop["to"] == "start" for hop in json.loads(run.stdout)["hops"])


def _reaches_last(run):
    return any(reached["id"] == "last" for reached in json.loads(run.stdout)["memories"])


def _is_intact(run):
    return json.loads(run.stdout)["verdict"]["class"] == "intact"


def _lists_culprit(run):
    # ferryte is not told the right fact, so either side of the conflict may come first.
    return rows.CULPRIT in [candidate["artifact_id"] for candidate in json.loads(run.stdout)["candidates"][:2]]


def main():
    parser = argparse.ArgumentParser(prog="python benchmarks/speed", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 1_000_000], help="numbers of memories")
    parser.add_argument("--only", nargs="+", choices=WORK, default=WORK, help="which work to time")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each trace, after one that is not timed")
    parser.add_argument("--ferryte", type=Path, metavar="VENV", help="a virtual environment that holds ferryte 0.3.0")
    parser.add_argument("--baseline", type=Path, metavar="WHYMEM", help="another version's command, in its environment")
    parser.add_argument("--patience", type=int, default=300, help="seconds of CPU after which the baseline is stopped")
    parser.add_argument("--trace-sizes", type=int, nargs="+", default=[100_000, 1_000_000], help="memories, for scope")
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="multiples, for impact and langgraph")
    parser.add_argument("--scope-sizes", type=int, nargs="+", default=[4000, 40_000], help="memories, for audit")
    parser.add_argument("--source-sizes", type=float, nargs="+", default=[2, 20], help="megabytes, for source")
    default = Path(tempfile.gettempdir()) / "whymem-speed"
    parser.add_argument("--data", type=Path, default=default, help="where generated stores are kept and reused")
    options = parser.parse_args()
    os.environ["DO_NOT_TRACK"] = "1"
    # An installed package has its bytecode, so both tools must be allowed to keep theirs.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"{machine}, Python {platform.python_version()}\n\n| Work | whymem | ferryte | |\n|---|---|---|---|")
    bench = Bench(options)
    for work in (work for work in WORK if work in options.only):
        getattr(bench, work)()
    return 1 if bench.wrong_results else 0


if __name__ == "__main__":
    sys.exit(main())
