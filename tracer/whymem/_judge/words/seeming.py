"""When what looks like a distortion is too weak a sign to accuse a memory."""

import re

from whymem._judge.questions import Distortion, Passage, SourcesQuestion
from whymem._judge.words.matcher import Matcher
from whymem._judge.words.sentences import SHORT, sentences
from whymem._judge.words.text import Text

LONG_TURN = 400
_OWNER = re.compile(r"\b(?:my|our) (\w+)'s |^(.{2,8}?)[的の]")


def only_seems(matcher: Matcher, memory: Text, distortion: Distortion, asked: SourcesQuestion) -> bool:
    turn = asked.candidates[distortion.source]
    said = matcher.text(turn.text)
    if distortion.kind == "maybe" and _doubts_something_else(matcher, memory, said, distortion):
        return True
    if asked.cited:
        return False
    if distortion.kind in ("value", "date") and _is_of_another(memory, said):
        return True
    # A long turn is full of names, numbers and hedges, and any of them looks like the memory's gone wrong.
    if is_work(turn) or turn.whole is not None:
        return True
    rest = [token for token in matcher.content(memory) if token.surface not in distortion.memory_words]
    has_most = (2 * sum(map(matcher.text(part).whole.has, rest)) > len(rest) for part in sentences(turn.text))
    return len(said.tokens) > SHORT / 2 and not any(has_most)


def is_work(turn: Passage) -> bool:
    """Whether a turn of the agent's is a plan, a draft or an explanation, and no mere assertion."""
    return turn.speaker == "assistant" and len(turn.whole or turn.text) > LONG_TURN


def _is_of_another(memory: Text, said: Text) -> bool:
    """Whether the turn gives the value of someone or something that the memory never names: "my uncle's number"."""
    found = _OWNER.search(said.folded)
    start, end = found.span(found.lastindex or 0) if found else (0, 0)
    owner = [token for token in said.whole.content if start <= token.start < end]
    return bool(owner) and not all(map(memory.whole.has, owner))


def _doubts_something_else(matcher: Matcher, memory: Text, said: Text, distortion: Distortion) -> bool:
    """ "I was wondering if you could" only asks, and "I might sell my red van" does not doubt that the van is red."""
    start = said.folded.find(distortion.source_words[0]) if distortion.source_words else -1
    if start < 0:
        return False
    end = said.clauses[said.clause_at(start)].end
    after = [(at, word) for at, word in said.small_words if start < at]
    if any(word in matcher.lexicon.second_person for _, word in after[:3]):
        return True
    owned = next((at for at, word in after if at < end and word in matcher.lexicon.possessives), None)
    doing = [
        token
        for token in said.whole.content
        if owned and start + len(distortion.source_words[0]) <= token.start < owned
    ]
    return bool(doing) and not any(map(memory.whole.has, doing))
