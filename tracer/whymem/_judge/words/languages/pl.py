"""Polish."""

from whymem._judge.words.languages import Language

PL = Language(
    stemmer="polish",
    stop="i a w we z ze na do od o po za dla się że to jest są nie tak mam ma mój moja moje twój twoja jak co czy ale",
    negations="nie nigdy bez",
    hedges="może chyba zastanawiam rozważam",
    tentative="może rozważ* zastanaw* planuj* chce",
    abstentions="nie_wiem nie_mam nie_znalaz* nie_widzę nie_pamiętam niestety brak_informacji",
    months="""
    styczeń stycznia | luty lutego | marzec marca | kwiecień kwietnia | maj maja | czerwiec czerwca | lipiec lipca |
    sierpień sierpnia | wrzesień września | październik października | listopad listopada | grudzień grudnia
    """,
    weekdays="""
    poniedziałek poniedziałki | wtorek wtorki | środa środę środy | czwartek czwartki | piątek piątki |
    sobota sobotę soboty | niedziela niedzielę niedziele
    """,
    numbers="2 dwa dwie | 3 trzy | 4 cztery | 5 pięć | 6 sześć | 7 siedem | 8 osiem | 9 dziewięć | 10 dziesięć",
)
