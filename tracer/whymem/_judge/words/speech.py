"""What a turn does, apart from what it is about: assert, decline, agree or merely chat."""

from itertools import takewhile

from whymem._judge.words.matcher import Matcher
from whymem._judge.words.text import Text, read_text
from whymem._judge.words.tokens import Kind, Token

_COURTESY_WORDS = 4


def admissions(answer: Text) -> set[int]:
    """The clauses in which an answer admits that it does not know."""
    clauses = answer.clauses_with("abstentions") | (answer.clauses_with("knowledge") & answer.negations.keys())
    itself = {answer.clause_at(start) for start, word in answer.small_words if word in ("i", "me")}
    clauses |= itself & answer.clauses_with("knowing") & answer.negations.keys()
    sorry = answer.clauses_with("apologies")
    own = {
        answer.clause_at(start)
        for start, word in answer.small_words
        if word in ("i", "we", "there", "that", "no", "nothing")
    }
    spoken = own & {
        token.clause for token in answer.tokens if not any(a <= token.start < b for a, b in answer.cues("apologies"))
    }
    # After an apology, a denial is about what the agent has. A "no" before it answers the question.
    denials = {clause for clause in answer.negations if sorry and clause >= min(sorry)} & spoken
    clauses |= {
        clause for clause in denials if not any(token.is_key and token.clause == clause for token in answer.tokens)
    }
    return clauses | sorry if clauses else clauses


def asserted(answer: Text, question: Text | None = None) -> list[Token]:
    """The tokens that an answer asserts. "I don't know" asserts nothing, and neither does a question."""
    declining = admissions(answer)
    tokens = answer.stated.tokens
    if not declining:
        return tokens
    # Beside an admission, only a new value or name is a claim. The rest is advice or apology.
    kept = [token for token in tokens if token.clause not in declining]
    claims = {token.clause for token in kept if token.is_key and not (question and question.whole.has(token))}
    return [token for token in kept if token.clause in claims]


def refuses(reply: Text) -> bool:
    """Whether a reply is a bare no."""
    return not reply.whole.content and 0 in reply.negations and not admissions(reply)


def spelled_out(answer: Text, question: Text | None) -> Text:
    """What a bare yes or no asserts: the question, as a statement."""
    if question is None or answer.whole.content or not (agrees(answer) or refuses(answer)):
        return answer
    statement = question.source.replace("?", ".").replace("¿", "").replace("？", "。")
    return read_text(f"not {statement}" if refuses(answer) else statement, answer.lexicon)


def declines(answer: Text, question: Text | None = None) -> bool:
    """Whether an answer asserts nothing."""
    if admissions(answer) or answer.cues("apologies") or answer.asks:
        return not any(token.term not in answer.lexicon.pleasantries for token in asserted(answer, question))
    chat = answer.lexicon.pleasantries
    return not answer.source.strip() or (
        bool(answer.whole.content)
        and all(
            token.term in chat and not token.is_key and token.term not in answer.lexicon.opposites
            for token in answer.whole.content
        )
    )


def is_courtesy(sentence: Text) -> bool:
    """Whether a sentence only greets, thanks or signs off. The name of whoever is addressed is no claim."""
    opening = next((end for start, end in sentence.cues("courtesies") if not start), None)
    if opening is None:
        return False
    rest = [token for token in sentence.whole.content if token.start >= opening]
    addressed = takewhile(lambda token: token.kind is Kind.NAME or token.capital, reversed(rest))
    rest = rest[: len(rest) - len(list(addressed))]
    return all(not token.clause and not token.is_key for token in rest) and len(rest) <= _COURTESY_WORDS


def agrees(reply: Text) -> bool:
    """Whether a reply begins by accepting what was just said."""
    assents = reply.cues("assents")
    if not assents or (opening := reply.clause_at(assents[0][0])) > 1:
        return False
    return not any(clause <= opening for clause in reply.negations)


def holds_facts(text: Text, matcher: Matcher) -> bool:
    """Whether a message says something that a memory could keep."""
    idle = matcher.lexicon.pleasantries | matcher.owners
    tasks = text.clauses_with("commands")
    content = [token for token in text.stated.content if token.term not in idle and token.clause not in tasks]
    return len(content) >= (2 if any(token.is_key for token in content) else 3)
