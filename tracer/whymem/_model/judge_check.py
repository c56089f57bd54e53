"""How a judge did on the questions with known answers."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

_MISSES_ALLOWED = 1


class CheckedQuestion(Struct, frozen=True):
    kind: str
    about: str
    outcome: str
    """right, wrong, or no_reply."""
    reason: str | None = None
    """Why there is no reply that can be used."""


class JudgeCheck(Struct, frozen=True):
    judge: str
    questions: tuple[CheckedQuestion, ...]
    seconds: float

    def count(self, outcome: str) -> int:
        return sum(question.outcome == outcome for question in self.questions)

    @property
    def needed(self) -> int:
        return len(self.questions) - _MISSES_ALLOWED

    @property
    def status(self) -> str:
        """pass, fail, or unknown if too many questions have no reply to tell."""
        return (
            "pass"
            if self.count("right") >= self.needed
            else "fail"
            if self.count("wrong") > _MISSES_ALLOWED
            else "unknown"
        )

    def to_dict(self) -> dict[str, Any]:
        questions = list(map(asdict, self.questions))
        totals = {"right": self.count("right"), "needed": self.needed, "seconds": round(self.seconds, 1)}
        return {"schema": 1, "judge": self.judge, "status": self.status, **totals, "questions": questions}
