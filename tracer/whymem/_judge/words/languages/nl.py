"""Dutch."""

from whymem._judge.words.languages import Language

NL = Language(
    stemmer="dutch",
    numerals="nl",
    late_negation=True,
    stop="""
    de het een en of maar dat die dit deze als van te in op aan bij met naar voor om over uit tot zonder ik jij je u hij
    zij ze wij we mij me hem haar ons mijn jouw uw zijn onze hun is ben bent was waren heeft heb hebt hebben had wordt
    worden zal moet kan niet geen nooit niets heel ook nog al er wat wie waar wanneer welke hoe elke alle ja nee
    gebruiker hallo dan wel meer
    """,
    light="maken gaan gaat doen zeggen wil nu altijd heet dag staat kost",
    pleasantries="bedankt dank doei fijne avond goed prima top morgen",
    relations="""
    moeder vader broer zus zoon dochter man vrouw partner vriend vriendin oom tante neef nicht oma opa zwager baas
    buurman buurvrouw collega
    """,
    first_person="ik mij me wij we",
    possessives="mijn onze ons",
    breaks="maar omdat hoewel want",
    joins="en",
    negations="niet geen nooit niets zonder",
    refusals="vermijd* haat verboden gestopt",
    aversions="*vrij",
    not_negations="niet_alleen niet_vergeten",
    exceptions="tot behalve voordat",
    hedges="misschien wellicht overweeg* twijfel* denk_erover eventueel",
    undecided="niets_besloten nog_niet_besloten niet_zeker",
    tentative="misschien wellicht overwe* twijfel* denk* wil* plan* mogelijk* zou",
    changes="nu niet_meer verhuisd veranderd gewijzigd voortaan nieuw* verzet eigenlijk",
    additions="ook",
    past="vroeger was woonde had voorheen",
    likings="houdt graag",
    apologies="helaas",
    courtesies="hallo hoi bedankt dank_je",
    abstentions="""
    weet_niet weet_ik_niet weet_het_niet geen_idee geen_informatie geen_gegevens ik_heb_geen heb_ik_geen heb_ik_niets
    kan_ik_niet ik_kan_geen niet_vinden niets_vinden niets_over ik_zie_geen
    """,
    knowledge="weet informatie genoteerd opgeslagen bekend",
    arithmetic="half halve anderhal* helft kwart* dubbel* dozijn",
    assents="ja precies klopt perfect prima akkoord goed",
    distinctions="andere verschillend* twee",
    namesakes="niet_dezelfde verwar* naamgenoot geen_familie",
    months="""
    januari | februari | maart | april | mei | juni | juli | augustus | september | oktober | november | december
    """,
    weekdays="maandag | dinsdag | woensdag | donderdag | vrijdag | zaterdag | zondag",
    day_offsets="eergisteren | gisteren | vandaag vanavond | morgen | overmorgen",
    relative_times="volgend* vorig* geleden over week maand jaar",
    units="min minuten | h uur | d dagen | wk weken | mo maand maanden | yr jaar | ° graden | % procent",
)
