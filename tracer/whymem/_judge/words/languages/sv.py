"""Swedish."""

from whymem._judge.words.languages import Language

SV = Language(
    stemmer="swedish",
    stop="och att det som en ett är av för på med till den har jag du han hon vi min mitt din inte om i när var vad",
    negations="inte aldrig ingen inget inga utan",
    hedges="kanske funderar",
    tentative="kanske funder* överväg* planer* vill",
    abstentions="vet_inte ingen_information hittar_in* tyvärr jag_har_ing*",
    months="""
    januari | februari | mars | april | maj | juni | juli | augusti | september | oktober | november | december
    """,
    weekdays="""
    måndag måndagar | tisdag tisdagar | onsdag onsdagar | torsdag torsdagar | fredag fredagar | lördag | söndag
    """,
    numbers="2 två | 3 tre | 4 fyra | 5 fem | 6 sex | 7 sju | 8 åtta | 9 nio | 10 tio | 11 elva | 12 tolv | 20 tjugo",
)
