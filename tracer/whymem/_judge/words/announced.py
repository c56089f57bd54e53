"""A change that is told in other words than the memory's.

People name what is over, give the new name or value, and leave the rest unsaid.
"""

from collections.abc import Iterator

from whymem._judge.questions import Passage, Reading, Says
from whymem._judge.words.change import adds_a_fact, is_past, names_a_change
from whymem._judge.words.matcher import Matcher, surfaces
from whymem._judge.words.new_values import ends_a_value, new_value
from whymem._judge.words.news import News, announces, endings
from whymem._judge.words.sentences import SHORT, made_from, matters, sentences
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import COPULAS, different_people, name_runs, word_before

_BY_MEANS_OF = frozenset({"with", "through", "by", "via", "from"})


def read_announced(matcher: Matcher, older: Passage, newer: Passage) -> Iterator[Reading]:
    old, new = matcher.text(older.text), matcher.text(newer.text)
    if (newer.is_memory and older.at == newer.at) or max(len(old.tokens), len(new.tokens)) > SHORT or is_past(old):
        return
    if newer.is_memory and adds_a_fact(new):
        return
    told = [made_from(matcher, newer) or new] if newer.is_memory else map(matcher.text, matters(matcher, newer.text))
    for news in (News(matcher, older, newer, text) for text in told if not text.cues("hedges")):
        readings = [ends_a_value(news) or _ends_a_name(news)]
        if not different_people(old, new, matcher):
            readings += [new_value(news, matcher.text(part)) for part in sentences(news.told.source)]
            readings += [_new_name(news), _on_its_subject(news)]
        yield from filter(None, readings)


def _ends_a_name(news: News) -> Reading | None:
    """It speaks of a name that the memory has, and gives another: "Olek quit, Femi has it all now"."""
    matcher, old, told, stored = news.matcher, news.old, news.told, news.stored
    # A name that the newer memory keeps is its subject.
    names = (t for t in matcher.content(old) if _is_rare_name(matcher, old, t) and not (stored and stored.whole.has(t)))
    named = [found for name in names if (found := told.stated.by_term.get(name.term))]
    clauses = {token.clause for token in named}
    if not named or clauses & told.clauses_with("unchanged"):
        return None
    # What the message had said before it came to that name is another matter.
    earlier = {token.term for token in told.tokens if token.sentence < named[0].sentence}
    others = [
        token
        for token in matcher.content(news.new)
        if (matcher.is_name(token) or _is_rare_name(matcher, news.new, token)) and not old.whole.has(token)
        if (token.term not in earlier if stored else token.clause not in clauses)
    ]
    words = surfaces(others or named), surfaces(named)
    if others and any(told.clause_at(start) in clauses for start, _ in endings(told)):
        return Reading(Says.YES, *words)
    more_subject = len(news.subject) - len(named)
    if not (news.announced or (others and more_subject > 0)) or news.fits_another:
        return None
    if not (news.announced and others):
        return Reading(Says.UNSURE, *words)
    links = {word_before(old, old.whole.by_term[name.term]) for name in named} - {""}
    in_its_place = any(word_before(news.new, other) in links for other in others)
    sure = stored or (names_a_change(told) and (in_its_place or more_subject > 1))
    return Reading(Says.YES if sure else Says.UNSURE, *words, leans_yes=True)


def _new_name(news: News) -> Reading | None:
    """A new name has taken the place of something, which may be the name by which this memory says it is done."""
    matcher, old, new, told = news.matcher, news.old, news.new, news.told
    means = [run for run in name_runs(old) if run[-1] is old.tokens[-1] or word_before(old, run[0]) in _BY_MEANS_OF]
    if not (news.announced and means and means[-1][0].place) or any(map(new.whole.has, means[-1])):
        return None
    ended = new.clauses_with("endings")
    names = [
        token
        for token in matcher.content(new)
        if matcher.is_name(token) or (news.stored and token.capital and token.surface in told.source)
        if len(matcher.memories.places(token.term)) <= 1 and not old.whole.has(token) and token.clause not in ended
    ]
    if not names or not (endings(told) or names_a_change(told) or (news.stored and announces(news.stored))):
        return None
    words, link = (surfaces(names), surfaces(means[-1])), word_before(old, means[-1][0])
    in_its_place = link in COPULAS or (link and any(word_before(new, name) == link for name in names))
    on_subject = any(old.whole.has(token) and matcher.is_rare(token) and not token.is_key for token in news.subject)
    if in_its_place and on_subject and names_a_change(told) and not news.fits_another:
        # One place may be in another.
        return Reading(Says.UNSURE if link == "in" else Says.YES, *words, leans_yes=True)
    return Reading(Says.UNSURE, *words) if news.stored and news.fits_no_other else None


def _on_its_subject(news: News) -> Reading | None:
    """Something new is announced beside a telling word of the memory's, and fits no other memory better."""
    matcher, old, new = news.matcher, news.old, news.new
    if not (news.announced and (news.stored or endings(news.told))) or new.cues("hedges"):
        return None
    words = (token for text in (new, news.told) for token in matcher.content(text) if not token.is_value)
    telling = (token for token in words if matcher.is_rare(token) or matcher.is_in_few_memories(token))
    shared = [token for token in telling if old.whole.has(token) or token in news.subject]
    adds = any(token.is_key and not old.whole.has(token) for token in new.tokens)
    drops = not all(map(new.whole.has, matcher.content(old)))
    return Reading(Says.UNSURE, surfaces(shared)) if shared and adds and drops and not news.fits_another else None


def _is_rare_name(matcher: Matcher, text: Text, token: Token) -> bool:
    """People type names in lower case, so only the memories can show that a capital is no name."""
    opens = token.leads or (token.capital and any(other.kind is Kind.NAME for other in text.tokens[1:2]))
    named = matcher.is_name(token) or (opens and not matcher.memories.has_lowercase(token))
    return named and matcher.is_in_few_memories(token)
