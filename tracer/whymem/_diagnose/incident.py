"""What the rules are given about a wrong answer."""

from collections.abc import Iterator

from whymem._match.claims import Claim
from whymem._trace import Finding
from whymem._walk.backward import Chain
from whymem._walk.behind import Backer
from whymem._walk.recalls import Served

Findings = Iterator[Finding | None]


class Incident:
    """A wrong answer or memory, what stood behind it, and what became of the right fact."""

    def __init__(self, served: list[Served], wrong: Claim | None, backers: list[Backer], chain: Chain | None) -> None:
        self.served = served
        self.wrong = wrong
        self.backers = backers
        self.chain = chain
