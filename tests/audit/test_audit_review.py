"""What words are unsure of, and a model's or a person's review of it."""

import contextlib
import json

import pytest

from support.audits import check, command, fact, keys, printed, write
from whymem._audit import Settings, run_audit
from whymem._engine.tracer import Tracer
from whymem._judge.judge import Judge
from whymem._judge.questions import ReplyError
from whymem._stores.reader import Reader

CONFLICT = [*fact("m1", "The rent is 900 euros"), *fact("m2", "The rent is 950 euros", 900)]
# Eight values for one thing may be a log, which words cannot tell.
READINGS = [fact(f"r{number}", f"The meter reading is {100 + number}", number * 900, "bo") for number in range(8)]


class StandIn:
    """A model that finds every hop faithful, and gives one reading of every rival."""

    name = "stand-in"

    def __init__(self, reading):
        self.reading, self.events = reading, []

    def ask(self, prompts):
        self.events += ["question"] * len(prompts)
        return [self.reply(prompt) if self.reading else ReplyError("it is down") for prompt in prompts]

    def reply(self, prompt):
        cited = [{"id": f"c{number}", "quote": texts[0]} for number, texts in enumerate(prompt.shown, 1)]
        if prompt.kind == "rivals":
            return {"readings": [entry | {"reading": self.reading} for entry in cited]}
        return {"sources": cited[:1], "faithful": "yes", "difference": "none", "memory_quote": "", "confirmed": "yes"}


@pytest.fixture
def reviewed(tmp_path):
    def run(model, *parts, **settings):
        with contextlib.closing(Reader.open([write(tmp_path / "s.jsonl", *parts)])) as reader:
            tracer = Tracer(reader, judge=Judge(model=model))
            return run_audit(tracer, settings=Settings(announce=model.events.append, **settings))

    return run


def test_with_words_alone_the_unsure_is_counted_and_listed_on_request(tmp_path):
    store = write(tmp_path / "s.jsonl", *READINGS)
    status, data = printed(store)
    assert (status, data["findings"], data["unsure"], data["unsure_count"]) == (0, [], [], 1)
    assert data["checks"]["content"]["status"] == "unknown"
    (doubt,) = printed(store, "--unsure")[1]["unsure"]
    screen = command(store, "--unsure", "-o", tmp_path / "a.md").stdout
    assert len(doubt["texts"]) == 2
    assert all(f"{key}: {text}" in screen for key, text in doubt["texts"].items())
    assert all(text in (tmp_path / "a.md").read_text() for text in doubt["texts"].values())


@pytest.mark.parametrize(
    ("reading", "found", "status"),
    [("contradicts", {("both_live", "m1")}, "fail"), ("compatible", set(), "pass"), ("unsure", set(), "unknown")],
)
def test_a_model_confirms_or_dismisses_a_finding(reviewed, reading, found, status):
    result = reviewed(StandIn(reading), CONFLICT)
    assert (keys(result), check(result, "content").status) == (found, status)


def test_findings_are_reviewed_first_and_what_is_left_unasked_never_passes(reviewed):
    model = StandIn("compatible")
    result = reviewed(model, CONFLICT, *READINGS, max_questions=2)
    plan, *questions = model.events
    assert ("2 questions" in plan, "1 finding and 0 unsure" in plan, questions) == (True, True, ["question"] * 2)
    assert (keys(result), result.unsure_count, check(result, "content").status) == (set(), 1, "unknown")
    assert check(reviewed(StandIn("compatible"), CONFLICT, *READINGS), "content").status == "pass"


def test_a_model_that_fails_leaves_the_finding_and_a_blind_spot(reviewed):
    result = reviewed(StandIn(None), CONFLICT)
    assert (keys(result), "it is down" in result.blind_spots[0]) == ({("both_live", "m1")}, True)


def test_a_person_reviews_through_the_judgements_file(tmp_path):
    store, path = write(tmp_path / "s.jsonl", CONFLICT), tmp_path / "judgements.jsonl"
    run = command(store, "--judgements", path)
    assert (run.exit_code, "2 questions" in run.stderr) == (1, True)
    sound = {"faithful": "yes", "difference": "none", "memory_quote": "", "confirmed": "yes"}
    replies = {"rivals": {"readings": []}, "sources": sound | {"sources": [{"id": "c1", "quote": "rent"}]}}
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    write(path, [line | {"reply": replies[line["kind"]]} for line in lines])
    status, data = printed(store, "--judgements", path)
    assert (status, data["questions"], data["checks"]["content"]["status"]) == (0, 0, "pass")


def test_a_findings_command_names_the_judge_and_the_settings(tmp_path):
    store, path = write(tmp_path / "s.jsonl", CONFLICT), tmp_path / "judgements.jsonl"
    run = command(store, "--judgements", path, "--old-after", "30")
    assert f"--judgements {path} --old-after 30" in run.stdout
