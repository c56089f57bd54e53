"""German."""

from whymem._judge.words.languages import Language

DE = Language(
    stemmer="german",
    numerals="de",
    capital_nouns=True,
    late_negation=True,
    stop="""
    der die das den dem des ein eine einen einem einer eines und oder aber dass wenn weil als wie von vom zu zum zur
    in im ins an am auf aus bei beim mit nach für um über unter vor seit bis ohne ich du er sie es wir ihr mich mir
    dich dir sich uns ihn ihm ihnen mein meine meinen meinem meiner dein deine deinen deinem deiner sein seine seinen
    seinem ihre ihren ihrem unser unsere unseren ist sind bin bist war waren hat habe hast haben hatte wird werden
    wurde soll sollen muss kann dieser diese dieses nicht kein keine keinen nie nichts sehr auch noch schon nur so ja
    nein doch mal was wer wo wann welche welcher welches jeden jede jeder alle bitte hallo nutzer nutzerin benutzer
    man da mehr
    """,
    light="machen macht gehen geht geben gibt sagen möchte will jetzt immer heißt tag uhr beträgt liegt findet statt",
    pleasantries="danke tschüss schönen abend gut super prima perfekt morgen bald",
    irregular="essen isst | fahren fährt | nehmen nimmt | sprechen spricht | mögen mag | ziehen gezogen umgezogen",
    relations="""
    mutter vater bruder schwester sohn tochter mann frau partner partnerin freund freundin onkel tante cousin cousine
    neffe nichte oma opa schwager schwägerin chef chefin nachbar nachbarin kollege kollegin
    """,
    first_person="ich mich mir wir uns",
    possessives="mein meine unser unsere",
    breaks="aber sondern weil obwohl",
    joins="und",
    negations="nicht kein* nie niemals nichts ohne",
    refusals="vermeid* meid* hass* verbot* aufgehört verzicht*",
    aversions="*frei un*",
    not_negations="nicht_nur nicht_vergessen nicht_mehr_als",
    exceptions="bis außer bevor vor",
    hedges="vielleicht eventuell möglicherweise überleg* spiele_mit_dem_gedanken nicht_sicher womöglich",
    undecided="nichts_entschieden noch_nicht_entschieden nicht_fest mal_sehen mal_schauen entschieden_ist",
    tentative="vielleicht eventuell möglich* überleg* erwäg* plan* möcht* will könnt* denk* gedanke*",
    changes="jetzt nicht_mehr umgezogen gezogen geändert gewechselt inzwischen neu* ab_sofort verschoben eigentlich",
    additions="auch zusätzlich außerdem",
    past="früher war wohnte hatte damals ehemalig* vorher",
    likings="mag liebt gern",
    apologies="leider tut_mir_leid",
    courtesies="hallo danke vielen_dank guten_tag guten_morgen",
    abstentions="""
    weiß_nicht weiß_ich_nicht weiß_es_nicht keine_ahnung keine_information* keine_angabe* keinen_eintrag finde_nichts
    finde_ich finde_kein* habe_ich_nichts habe_ich_kein* ich_habe_kein* habe_nichts liegt_mir liegen_mir
    nicht_bekannt nichts_gespeichert kann_ich_nicht nichts_notiert
    """,
    knowledge="weiß gespeichert bekannt information* notiert vermerkt",
    arithmetic="halb* *einhalb anderthalb hälfte viertel* doppelt* dutzend",
    assents="ja genau richtig perfekt stimmt einverstanden gerne passt",
    distinctions="andere* verschieden* zwei nicht_der nicht_die",
    namesakes="heißen_gleich nicht_derselbe nicht_dieselbe verwechs* namensvetter nicht_verwandt",
    months="""
    januar jänner | februar | märz | april | mai | juni | juli | august | september | oktober | november | dezember
    """,
    weekdays="""
    montag montags | dienstag dienstags | mittwoch mittwochs | donnerstag donnerstags | freitag freitags |
    samstag samstags sonnabend | sonntag sonntags
    """,
    day_offsets="vorgestern | gestern | heute | morgen | übermorgen",
    relative_times="nächst* letzt* kommend* vor woche monat jahr",
    units="""
    min minuten | h stunde stunden | d tage tagen | wk woche wochen | mo monat monate monaten | yr jahr jahre jahren |
    cm zentimeter | g gramm | mg milligramm | ° grad | % prozent | $ franken
    """,
)
