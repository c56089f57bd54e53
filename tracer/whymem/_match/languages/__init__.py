"""Word lists. Each describes a language, never a store or a case."""

from msgspec import Struct


class Language(Struct, frozen=True, kw_only=True):
    """What the matcher knows of one language.

    Entries are separated by spaces. `_` stands for a space inside an entry and a final `*` for any ending.
    Letter case and accents do not matter. In a list of groups, `|` ends each group.
    """

    stemmer: str | None = None
    numerals: str | None = None
    """The code under which text2num reads this language's numbers."""
    capital_nouns: bool = False
    late_negation: bool = False
    """Whether a negation may follow what it denies."""

    stop: str = ""
    light: str = ""
    """Words that carry little of a fact, and that a paraphrase freely swaps."""
    pleasantries: str = ""
    requests: str = ""
    irregular: str = ""
    """Groups: a base form, then the forms that a stemmer cannot reach."""
    synonyms: str = ""
    """Groups of words that can stand for each other."""
    contrasts: str = ""
    """Groups of words of which one excludes the rest."""
    relations: str = ""
    """Words for other people and animals in someone's life."""
    first_person: str = ""
    possessives: str = ""
    breaks: str = ""
    """Words that begin a new clause."""
    joins: str = ""
    """Words that begin a further part of a fact."""

    negations: str = ""
    refusals: str = ""
    """Words that deny what follows without a negation, such as "avoid"."""
    split_refusals: str = ""
    """Groups: the forms of a verb, then the particle that makes it a refusal, as in "leave it out"."""
    aversions: str = ""
    """Words that may stand for a negation in a paraphrase, yet deny nothing alone."""
    not_negations: str = ""
    exceptions: str = ""
    """Words that turn a negation into a condition, such as "until"."""
    hedges: str = ""
    tentative: str = ""
    """Words with which a memory shows that it has kept a hedge."""
    changes: str = ""
    additions: str = ""
    """Words that add a fact to another, where a change would replace it."""
    past: str = ""
    past_forms: str = ""
    """Past tenses that have no regular ending."""
    one_value: str = ""
    """Predicates that hold one value at a time."""
    many_values: str = ""
    attitudes: str = ""
    """Predicates that hold many values even when the user disputes one: liking two things is no conflict."""
    abstentions: str = ""
    apologies: str = ""
    knowledge: str = ""
    """Words for knowing and recording. A clause that negates one admits ignorance."""
    conditions: str = ""
    directions: str = ""
    """Small words that tell two like things apart: the flight out, and the flight back."""
    assents: str = ""
    distinctions: str = ""
    """Words that tell two namesakes apart when they stand before the name, such as "another"."""
    namesakes: str = ""
    """Phrases that do so wherever they stand."""

    months: str = ""
    weekdays: str = ""
    """Groups, from January and from Monday."""
    day_offsets: str = ""
    """Groups: two days ago, yesterday, today, tomorrow, in two days."""
    relative_times: str = ""
    units: str = ""
    """Groups: a unit's symbol, then its names."""
    numbers: str = ""
    """Groups: a number, then the words for it that text2num does not read."""
