"""Small stores and calls for the tests of reports, impact and evidence."""

import json
from pathlib import Path

from click.testing import CliRunner

from whymem._cli.main import main

ROOT = Path(__file__).parents[2]
INCIDENTS = ROOT / "fixtures" / "incidents"
CARD, OTHER_CARD = "4111 1111 1111 1111", "5500 0000 0000 0004"


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


def rows_of(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def row(kind, key, day, *, user="ada", second=0, **fields):
    """A record of March 2026."""
    return {"kind": kind, "id": key, "scope": {"user": user}, "at": f"2026-03-{day:02}T10:00:{second:02}Z", **fields}


def request_words(case):
    words = [case["artifact"]]
    for key in ("expected", "question", "at"):
        words += [f"--{key}", case[key]] if case.get(key) else []
    scope = case.get("scope") or {}
    for part in [scope] if isinstance(scope, str) else [f"{key}={value}" for key, value in scope.items()]:
        words += ["--scope", part]
    return words


def incident(name):
    """The arguments that trace a fixture's first case."""
    return [*request_words(rows_of(INCIDENTS / name / "cases.jsonl")[0]), "--store", INCIDENTS / name / "store.jsonl"]


def verdict(*words):
    found = json.loads(run("trace", "--json", *words).stdout)["verdict"]
    return found["class"], found["cause"], found["culprit"]


def conflict(wrong, right, *, question="What do you have on file for me?", **fields):
    """Two live memories, of which the answer `a1` gave the older."""
    return [
        row("message", "s1", 1, role="user", text=wrong, **fields),
        row("memory", "m1", 1, second=5, text=wrong, sources=["s1"]),
        row("message", "s2", 5, role="user", text=right),
        row("memory", "m2", 5, second=5, text=right, sources=["s2"]),
        row("recall", "r1", 9, query=question, hits=[{"memory": "m1", "score": 0.8}]),
        row("answer", "a1", 9, second=2, question=question, text=wrong, recalls=["r1"]),
    ]


HOSTILE = [
    "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">",
    "</text></svg></title></style><h1 id=planted>x</h1><a href='//example.invalid'>x</a> &amp; &#35;",
    "[link](https://example.invalid/a) ![image](https://example.invalid/b.png) <https://a.invalid> www.a.invalid",
    "a | b |\n|---|---|\n```\n# heading\n~~~\n- item **bold** _it_ ~~gone~~ `code` $x$ @someone \\",
    '"] --> evil["x"]\nclick n1 href "https://example.invalid"\n%%{init: {"theme":"dark"}}%% direction LR; end',
    "$$x^2$$ fa:fa-user style n1 fill:#f00; #quot; \x1b[31m \u202e \x00 \ud800 {{ 7 * 7 }} " + "w" * 300,
    "1. 日本語の長い文章がここに入ります。" * 6,
]


def hostile_store(text):
    """A distorted memory with this text in every field that a report shows."""
    scope, origin = {"user": text}, {"store": text, "table": text, "key": text}
    shared = {"scope": scope, "origin": origin}
    source, memory, wrong = f"s{text}", f"m{text}", f"{text} We have 14 seats."
    return [
        row("message", source, 1, role="user", author=text, thread=text, text=f"{text} We have 40 seats.") | shared,
        row("memory", memory, 2, layer=text, text=wrong, sources=[source, text]) | shared,
        row("recall", "r1", 9, query=text, status=text, hits=[{"memory": memory}]) | shared,
        row("answer", "a1", 9, second=2, question=text, text=wrong, recalls=["r1"]) | shared,
    ]
