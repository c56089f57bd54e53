"""Italian."""

from whymem._judge.words.languages import Language

IT = Language(
    stemmer="italian",
    numerals="it",
    stop="""
    il lo la i gli le l un uno una e ed o ma che di del dello della dei degli delle dell a ad al allo alla ai agli alle
    all da dal dalla dalle in nel nella nell con su sul sulla per tra fra senza come se si mi ti ci io tu lui lei noi
    voi loro mio mia miei mie tuo tua tuoi suo sua suoi nostro nostra è sono siamo era essere sta sto ho hai ha abbiamo
    hanno questo questa quello quella molto più già non mai niente quale qual quando dove chi quanto ogni tutto tutti
    anche perché sì no utente ciao
    """,
    light="fare fa andare va vado dire vuole voglio ora adesso sempre cosa chiama giorno costa",
    pleasantries="grazie arrivederci buona buon serata giornata perfetto ottimo domani",
    relations="""
    madre padre mamma papà fratello sorella figlio figlia marito moglie compagno compagna fidanzato fidanzata zio zia
    cugino cugina nipote nonno nonna cognato cognata suocero suocera amico amica capo vicino collega
    """,
    first_person="io mi me ho sono",
    possessives="mio mia nostro nostra",
    breaks="ma però perché",
    joins="e",
    negations="non mai senza niente nessun nessuna né",
    refusals="evit* odi* detest* vietat* smesso_di",
    not_negations="non_solo non_dimentic* non_vedo_l'ora",
    exceptions="fino tranne prima",
    hedges="forse magari pensando_di valutando può_darsi non_so_se potrei",
    undecided="niente_di_deciso niente_di_sicuro non_ho_deciso non_abbiamo_deciso vedremo",
    tentative="forse pens* valut* consider* vorr* vuol* potre* possib* intenz*",
    changes="ora adesso non_più trasferit* cambi* in_realtà nuov* spostat*",
    additions="anche altro altra",
    past="prima era abitava aveva precedent*",
    likings="piace ama adora",
    apologies="mi_dispiace purtroppo",
    courtesies="ciao salve grazie buongiorno",
    abstentions="""
    non_so non_lo_so non_ho non_trovo non_ricordo non_mi_risulta non_risulta non_vedo non_posso non_saprei
    nessuna_informazione
    """,
    knowledge="so idea trovo ricordo informazion* annotato",
    arithmetic="mezz* metà quarto doppio dozzin*",
    assents="sì perfetto esatto certo va_bene d'accordo",
    distinctions="divers* altro altra due",
    namesakes="non_è_lo_stesso non_è_la_stessa confond* stesso_nome omonim* altra_persona",
    months="""
    gennaio | febbraio | marzo | aprile | maggio | giugno | luglio | agosto | settembre | ottobre | novembre | dicembre
    """,
    weekdays="lunedì | martedì | mercoledì | giovedì | venerdì | sabato | domenica",
    day_offsets="l'altro_ieri | ieri | oggi stasera | domani | dopodomani",
    relative_times="prossim* scors* fa tra fra settimana mese anno",
    units="""
    min minuto minuti | h ore | d giorni | wk settimana settimane | mo mese mesi | yr anno anni | m metro metri |
    km chilometri | kg chili | g grammi | l litro litri | ° gradi
    """,
)
