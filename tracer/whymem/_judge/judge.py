"""Who answers a question: a reply on file, a model, or else words.

Work runs in rounds. In each, a question without a reply is decided by words and noted as open. The open questions then
go to the model side by side, or into the judgements file for a person, and the work runs again.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from msgspec.structs import replace

from whymem._files.output import check_appendable, refuse_store
from whymem._judge.carried import closest_line
from whymem._judge.judgements import Judgements, Line
from whymem._judge.lookup import Lookup
from whymem._judge.questions import (
    Claim,
    ClaimsQuestion,
    HoldersQuestion,
    Holding,
    Question,
    Reading,
    Readings,
    ReplyError,
    RivalsQuestion,
    Says,
    SourcesQuestion,
    Sourcing,
)
from whymem._judge.words.claims import read_claims
from whymem._judge.words.holders import read_holders
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.rivals import has_sure_rival, read_rivals
from whymem._judge.words.sources import read_sources
from whymem._model.errors import RequestError
from whymem._model.passwords import without_secrets
from whymem._model.trace import Judged

if TYPE_CHECKING:
    from whymem._judge.prompts import Prompt

Result = TypeVar("Result")
Asked = TypeVar("Asked", bound=Question)
# A chain without pointers takes a round for each layer.
_MOST_ROUNDS = 16


class Model(Protocol):
    name: str

    def ask(self, prompts: Sequence["Prompt"]) -> Iterable[Any]:
        """For each prompt its reply, or a `ReplyError` that says why there is none."""


class Judge:
    """The judges that the user named. With neither, words decide and nothing is written or sent."""

    def __init__(
        self, judgements: Judgements | None = None, model: Model | None = None, options: Sequence[str] = ()
    ) -> None:
        self._judgements, self.model = judgements, model
        self.options = tuple(options)
        """The words of a command line that name these judges."""
        self.unsaved: list[Line] = []
        """A person's answers that are in no file."""

    @property
    def judgements(self) -> Judgements:
        """The replies so far. Without a file they are kept for as long as this judge is."""
        if self._judgements is None:
            self._judgements = Judgements()
        return self._judgements

    @property
    def is_words_alone(self) -> bool:
        return self._judgements is None and self.model is None

    @property
    def takes_questions(self) -> bool:
        """Whether an open question goes anywhere: to a model, or into a file."""
        return self.model is not None or bool(self._judgements and self._judgements.takes_questions)

    def run(self, work: Callable[["Judging"], Result]) -> Result:
        """Do some work that asks questions, and again until they have their replies."""
        return self.run_all([work])[0]

    def run_all(self, works: Sequence[Callable[["Judging"], Result]]) -> list[Result]:
        """The same for several pieces of work, whose questions go out together."""
        if self._judgements:
            self._judgements.refresh()
        results: dict[int, Result] = {}
        failed: dict[str, str] = {}
        unsettled = list(range(len(works)))
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            waiting: dict[int, list[Prompt]] = {}
            for index in unsettled:
                judging = Judging(self, failed, last_round=not rounds_left)
                results[index] = works[index](judging)
                if prompts := [prompt for key, prompt in judging.open.items() if key not in failed]:
                    waiting[index] = prompts
            if self.model is None and waiting:
                self.judgements.add_open([prompt for prompts in waiting.values() for prompt in prompts])
            if self.model is None or not waiting or not rounds_left:
                break
            needed = {prompt.key: prompt for prompts in waiting.values() for prompt in _first_stage(prompts)}
            failed |= self.send(list(needed.values()))
            unsettled = list(waiting)
        return list(results.values())

    def send(self, prompts: Sequence["Prompt"]) -> dict[str, str]:
        """Ask the model, and keep each valid reply. Gives the reason for each key that has none."""
        assert self.model is not None
        failed = {}
        for prompt, reply in zip(prompts, self.model.ask(prompts), strict=True):
            if isinstance(reply, ReplyError):
                failed[prompt.key] = str(reply)
                continue
            try:
                prompt.parse(reply)
            except ReplyError as error:
                failed[prompt.key] = f"the reply of {self.model.name} cannot be used, as {error}"
            else:
                self.judgements.add(prompt, reply, by=self.model.name)
        return failed

    def overrule(self, question: tuple[Lookup, Question, Any, int], *, yes: bool) -> Line:
        """Record a person's answer to a `Doubt`, and give its line of a judgements file."""
        from whymem._judge.prompts import make_prompt, overruled

        lookup, asked, answer, index = question
        prompt = make_prompt(lookup, asked)
        settles = {"subject": prompt.subject, "candidate": prompt.fingerprints[index], "yes": yes}
        line = self.judgements.add(prompt, overruled(prompt, answer, index, yes=yes), by="person", settles=settles)
        if not self.judgements.takes_questions:
            self.unsaved.append(line)
        return line

    def keep(self, path: Path, stores: Iterable[Path]) -> int:
        """Append a person's answers to a judgements file, if there was none to take them. Gives their number."""
        refuse_store(path, stores)
        Judgements(path).extend(self.unsaved)
        count, self.unsaved = len(self.unsaved), []
        return count


def named_judge(
    url: str | None, model: str | None, judgements: Path | None, stores: Iterable[Path], timeout: float | None = None
) -> Judge:
    """The judges that the arguments name, or else the environment. An empty `url` means no endpoint."""
    endpoint, options = None, []
    if model and not (url or os.environ.get("WHYMEM_JUDGE")):
        raise RequestError("--judge-model needs --judge, the URL of the endpoint that serves the model")
    if url := os.environ.get("WHYMEM_JUDGE") if url is None else url:
        from whymem._judge.endpoint import KEY_VARIABLE, Endpoint

        model = model or os.environ.get("WHYMEM_JUDGE_MODEL")
        endpoint = Endpoint(url, model, os.environ.get(KEY_VARIABLE), timeout)
        options += ["--judge", without_secrets(url), *(["--judge-model", model] if model else [])]
    if judgements:
        refuse_store(judgements, stores)
        options += ["--judgements", str(judgements)]
        # A file that only gives replies may be read-only. A model's replies must not be paid for and then lost.
        if endpoint or not judgements.exists():
            check_appendable(judgements, ())
            judgements.touch(mode=0o600)
    return Judge(Judgements(judgements) if judgements else None, endpoint, options)


def _first_stage(prompts: list["Prompt"]) -> list["Prompt"]:
    """The later questions rest on what words made of the earlier ones, and may never be needed."""
    stage = min(prompt.stage for prompt in prompts)
    return [prompt for prompt in prompts if prompt.stage == stage]


class Judging:
    """One round of one piece of work: what it asked, and what is still open."""

    def __init__(
        self, judge: Judge | None = None, failed: dict[str, str] | None = None, *, last_round: bool = False
    ) -> None:
        self._judge, self._failed = judge or Judge(), failed or {}
        self._unsent = "the questions did not come to an end" if last_round else None
        self._answers: dict[Question, Any] = {}
        self._read: set[Question] = set()
        self._used: dict[str, Line] = {}
        self._carried: Judgements | None = None
        self._carried_loosely: Sequence[Line] = ()
        self._carries_a_reader = False
        self.open: dict[str, Prompt] = {}
        self.failure: str | None = None
        """Why a question that the named judge should have answered was left to words."""
        self.outdated = 0
        """How many questions were left to words because the carried judgements are about other texts."""

    def carry(self, lines: Sequence[Line], *, loosely: bool) -> None:
        """Use the judgements of an evidence file or a saved case, for this piece of work alone."""
        lines = [line for line in lines if isinstance(line, dict) and isinstance(line.get("key"), str)]
        if lines:
            self._carried, self._carried_loosely = Judgements(), lines if loosely else ()
            self._carried.extend(lines)
            self._carries_a_reader = any("settles" not in line for line in lines)

    @property
    def reads_meaning(self) -> bool:
        """Whether a model or a person reads the questions, so that candidates with no word in common are worth it."""
        return self._judge.takes_questions or self._carries_a_reader

    @property
    def by_words(self) -> bool:
        """Whether words have decided anything so far."""
        return bool(self.open or self.outdated) or not self.reads_meaning

    def was_read(self, question: Question) -> bool:
        """Whether a model or a person reads this question, or has answered it."""
        return self.reads_meaning or (bool(self._read) and question in self._read)

    def claims(self, lookup: Lookup, question: ClaimsQuestion) -> tuple[Claim, ...]:
        return self._answer(lookup, question, read_claims)

    def holders(self, lookup: Lookup, question: HoldersQuestion) -> Holding:
        return self._answer(lookup, question, read_holders)

    def rivals(self, lookup: Lookup, question: RivalsQuestion) -> Readings:
        # Several causes ask the same about a disputed fact.
        if question.fact and question in self._answers:
            return cast(Readings, self._answers[question])
        readings = self._answer(lookup, question, read_rivals)
        if question.fact:
            self._answers[question] = readings
        return readings

    def has_sure_rival(self, lookup: Lookup, question: RivalsQuestion) -> bool:
        """Whether words say yes to any candidate. It is much cheaper than `rivals`, and asks no other judge."""
        return has_sure_rival(lookup.matcher, question)

    def sources(self, lookup: Lookup, question: SourcesQuestion) -> Sourcing:
        return self._answer(lookup, question, read_sources)

    def summary(self) -> Judged:
        names = [str(line.get("by") or "judgements file") for line in self._used.values()]
        names += ["words"] if self.by_words or not names else []
        asked = len(self._used) + len(self.open)
        return Judged(
            name=", ".join(dict.fromkeys(names)),
            asked=asked,
            open=len(self.open),
            replies=tuple(self._used.values()),
        )

    def _answer(self, lookup: Lookup, question: Asked, words: Callable[[Matcher, Asked], Result]) -> Result:
        if self._judge.is_words_alone and self._carried is None:
            return words(lookup.matcher, question)
        if question not in self._answers:
            from whymem._judge.prompts import make_prompt

            prompt = make_prompt(lookup, question)
            replied = self._replied(prompt)
            self._answers[question] = words(lookup.matcher, question) if replied is None else replied
            if replied is not None:
                self._read.add(question)
            if isinstance(question, RivalsQuestion):
                self._answers[question] = self._answers[question] | self._rulings(prompt)
        answer: Result = self._answers[question]
        return answer

    def _replied(self, prompt: "Prompt") -> Any:
        line = self._judge.judgements.line(prompt.key) or (self._carried and self._carried.line(prompt.key))
        if not line and (line := closest_line(self._carried_loosely, prompt)):
            # The reply may quote a part of a long text that this shortlist's excerpt leaves out.
            wholes = (candidate.whole or candidate.text for candidate in prompt.question.candidates)
            prompt = replace(prompt, shown=tuple((*shown, next(wholes)) for shown in prompt.shown))
        if line:
            try:
                answer = prompt.parse(line["reply"])
            except ReplyError as error:
                if self._judge.model is None:
                    self.failure = f"the reply on file for the key {prompt.key} cannot be used, as {error}"
            else:
                self._used[prompt.key] = line | {"subject": prompt.subject, "candidates": list(prompt.fingerprints)}
                return answer
        if self._judge.takes_questions:
            self.open[prompt.key] = prompt
            self.failure = self._failed.get(prompt.key, self._unsent or self.failure)
        elif self._carries_a_reader:
            self.outdated += 1
        return None

    def _rulings(self, prompt: "Prompt") -> Readings:
        """What a person said of some of these candidates when they were on another shortlist."""
        readings: Readings = {}
        for judgements in filter(None, (self._carried, self._judge.judgements)):
            for line in judgements.rulings(prompt.subject):
                candidate = line["settles"].get("candidate")
                if line["key"] == prompt.key:
                    # Its reply has every ruling made before it, and a later line with that key overrules it.
                    readings = {}
                elif candidate in prompt.fingerprints:
                    says = Says.YES if line["settles"].get("yes") else Says.NO
                    readings[prompt.fingerprints.index(candidate)] = Reading(says)
                    self._used.setdefault(line["key"], line)
        return readings
