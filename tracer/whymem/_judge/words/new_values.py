"""Does later talk give a new value for a memory's, or say that the memory's is over?"""

from whymem._judge.questions import Reading, Says
from whymem._judge.words.change import former_values, is_target
from whymem._judge.words.compare import Comparison, counts_the_same, may_both_hold
from whymem._judge.words.dates import is_date
from whymem._judge.words.matcher import surfaces
from whymem._judge.words.news import News, announces, endings, same_kind
from whymem._judge.words.people import turns_to_another
from whymem._judge.words.sentences import made_from
from whymem._judge.words.text import Text
from whymem._judge.words.tokens import Kind, Token
from whymem._judge.words.wording import word_before

_SIZEABLE = 20
_Pairs = list[tuple[Token, Token]]


def ends_a_value(news: News) -> Reading | None:
    """As "scrap the 90 days" does."""
    told = news.told
    for value in told.stated.values:
        gaps = (told.folded[end : value.start].strip() for _, end in endings(told) if end <= value.start)
        if _is_measure(value) and news.old.whole.has(value) and any(gap in ("", "the") for gap in gaps):
            if not news.subject or (news.stored and news.stored.whole.has(value)) or news.fits_another:
                return None
            clause = told.clauses[value.clause]
            return Reading(Says.YES, (told.folded[clause.start : clause.end].strip(" ,."),), (value.surface,))
    return None


def new_value(news: News, sentence: Text) -> Reading | None:
    """The sentence has another value of a kind that the memory has. How sure that is depends on what ties the two."""
    old = news.old
    rejected = (*former_values(sentence), *(denial[0] for denial in sentence.denials))
    former = [token for token in rejected if token.is_value]
    values = (value for value in sentence.stated.values if value.is_value and value not in former)
    fresh = [value for value in values if not old.whole.has(value) and news.new.whole.has(value)]
    pairs = [(ours, theirs) for ours in old.whole.values for theirs in fresh if same_kind(old, ours, theirs)]
    if not pairs or (former and not any(map(old.whole.has, former))):
        return None
    # The old value, where the sentence names it too.
    named = [found for ours, _ in pairs if (found := sentence.stated.find(ours)[1])]
    if any(token.clause in sentence.clauses_with("unchanged") for token in named):
        return None
    announced = news.announced or bool(former)
    moved = announced or any(is_target(sentence, theirs) for _, theirs in pairs)
    subject = [token for token in news.subject if sentence.whole.has(token)]
    if not (named and moved) and _has_another_subject(news, sentence, moved=moved):
        return None
    if (named or subject) and news.fits_another:
        return None

    rare, measures = any(map(news.matcher.is_rare, subject)), _measures(sentence, pairs)
    near = any(_is_near(*pair) for pair in pairs)
    words = surfaces(theirs for _, theirs in pairs), surfaces(ours for ours, _ in pairs)
    if moved and near and not (named or subject) and news.fits_no_other:
        return Reading(Says.UNSURE, *words)
    if not announced:
        ties = len(subject) + bool(named) + bool(near or (rare and (measures or moved)))
        return Reading(Says.UNSURE, *words) if ties > 1 else None
    plainly = rare and announces(sentence) and counts_the_same(pairs, sentence) and (measures or len(subject) > 1)
    if plainly or (named and (subject or former)):
        return Reading(Says.UNSURE if _may_be_apart(news, sentence, pairs, subject) else Says.YES, *words)
    if named or rare or len(subject) > 1:
        return Reading(Says.UNSURE, *words, leans_yes=bool(named or measures))
    if len(measures) > bool(news.stored) and news.fits_no_other and _most_kinds_elsewhere(news, fresh) <= len(measures):
        return Reading(Says.UNSURE, *words, leans_yes=len(measures) > 1)
    return None


def _may_be_apart(news: News, sentence: Text, pairs: _Pairs, subject: list[Token]) -> bool:
    """Whether the new value may be of something else, or leave the old one standing."""
    pair, (ours, theirs) = Comparison(news.matcher, news.old, sentence), map(list, zip(*pairs, strict=True))
    if (not subject and pair.names_another_thing) or may_both_hold(news.old, ours, sentence, theirs):
        return True
    if news.stored and Comparison(news.matcher, news.old, news.stored).goes_on:
        return True
    if news.newer.speaker == "user" and turns_to_another(news.old, sentence, news.matcher):
        return True
    # The old value is said again beside its subject, and the new one stands in another clause.
    restated = {found.clause for token in ours if (found := sentence.stated.find(token)[1])}
    on_subject = {token.clause for token in sentence.tokens if any(token.term == word.term for word in subject)}
    elsewhere = on_subject.isdisjoint(token.clause for token in theirs)
    return bool(elsewhere and restated & on_subject) or (not restated and pair.loosely_tied)


def _has_another_subject(news: News, sentence: Text, *, moved: bool) -> bool:
    """A message that tells of a change and names nobody has left its subject unsaid."""
    matcher, old = news.matcher, news.old
    if moved and not news.stored and not any(matcher.is_name(t) and not old.whole.has(t) for t in sentence.tokens):
        return False
    pair = Comparison(matcher, old, news.stored or sentence)
    if pair.about_different_things:
        return True
    # The news is of the speaker, and the memory of someone whom its source named.
    source = made_from(matcher, news.older) if pair.may_be_the_speaker else None
    return source is not None and source.whole.has(pair.opening[0])


def _measures(sentence: Text, pairs: _Pairs) -> set[tuple[Kind, str | None]]:
    """The kinds of measure, day or time that both have. "At 1" is a time."""
    roles = (theirs.role or ("time" if word_before(sentence, theirs) == "at" else None) for _, theirs in pairs)
    alike = (ours for (ours, _), role in zip(pairs, roles, strict=True) if ours.role == role)
    return {(ours.kind, ours.role) for ours in alike if _is_measure(ours)}


def _most_kinds_elsewhere(news: News, values: list[Token]) -> int:
    """A new day and time are likelier meant for a memory that has both."""
    others = (news.matcher.text(text) for text in news.matcher.memories.texts if text != news.new.source)
    kinds = {(value.kind, value.role) for value in values}
    return max((len(kinds & {(value.kind, value.role) for value in other.whole.values}) for other in others), default=0)


def _is_measure(value: Token) -> bool:
    """Whether a value says by itself what kind of thing it is, as a bare number does not."""
    return value.role is not None or value.kind in (Kind.WEEKDAY, Kind.MONTH)


def _is_near(first: Token, second: Token) -> bool:
    """Whether two sizeable numbers are within a factor of two, as an old and a new figure for one thing mostly are."""
    if not all(token.kind is Kind.NUMBER and token.term[0] == "#" and not is_date(token) for token in (first, second)):
        return False
    low, high = sorted(float(token.term[1:]) for token in (first, second))
    return low >= _SIZEABLE and high <= 2 * low
