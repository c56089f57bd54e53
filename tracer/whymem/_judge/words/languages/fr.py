"""French."""

from whymem._judge.words.languages import Language

FR = Language(
    stemmer="french",
    numerals="fr",
    stop="""
    le la les l un une des du de d et ou mais que qu qui à au aux en dans sur sous avec pour par sans chez vers comme si
    se s me m te t lui leur leurs je j tu il elle on nous vous ils elles mon ma mes ton ta tes son sa ses notre nos
    votre vos est sont suis es êtes sommes était été être a ai as avons avez ont avoir ce c cet cette ces ça cela y ne
    n pas plus très jamais rien quel quelle quels quand où combien tout toute tous toutes chaque aussi donc car oui non
    utilisateur utilisatrice bonjour moi toi
    """,
    light="faire fait aller va vais mettre dire veut veux maintenant toujours chose appelle jour lieu désormais bien",
    pleasantries="merci revoir bonne soirée journée parfait super bientôt demain",
    relations="""
    mère père frère soeur sœur fils fille mari femme époux épouse compagnon compagne copain copine oncle tante cousin
    cousine neveu nièce ami amie collègue chef patron voisin voisine
    """,
    first_person="je j me m moi nous",
    possessives="mon ma mes notre nos",
    breaks="mais car parce",
    joins="et",
    negations="pas jamais sans aucun aucune rien ni ne_*_plus n'*_plus",
    refusals="évit* détest* interdi* arrêté_de refus*",
    aversions="non plus",
    not_negations="pas_mal pas_seulement pas_plus_de n'oublie_pas",
    exceptions="avant sauf jusqu",
    hedges="peut-être envisage* hésite* songe* il_se_peut pas_sûr* pas_encore_décidé éventuellement",
    undecided="rien_n'est_décidé rien_de_sûr rien_n'est_sûr rien_n'est_fait pas_encore_décidé on_verra",
    tentative="peut* envisag* hésit* song* pens* pourr* souhait* prévoi* projet* possib* réfléch* voudr* veut",
    changes="maintenant désormais déménag* chang* en_fait nouv* dorénavant finalement",
    additions="aussi également autre",
    past="avant était habitait avait ancien* autrefois",
    likings="aime adore",
    apologies="désolé* malheureusement",
    courtesies="bonjour bonsoir salut merci désolé*",
    abstentions="""
    ne_sais_pas je_n'ai_pas je_n'ai_aucun* je_n'ai_rien ne_trouve ne_vois ne_me_souviens aucune_information aucune_idée
    aucune_trace je_ne_peux_pas j'ignore ne_dispose
    """,
    knowledge="sais connaissance information* trace noté enregistré",
    arithmetic="demi* moitié quart double douzaine*",
    assents="oui parfait exact* d'accord ok voilà c'est_ça",
    distinctions="différent* autre deux pas_le pas_la",
    namesakes="s'appellent_pareil pas_le_même pas_la_même confond* homonyme même_nom rien_à_voir aucun_lien",
    months="janvier | février | mars | avril | mai | juin | juillet | août | septembre | octobre | novembre | décembre",
    weekdays="""
    lundi lundis | mardi mardis | mercredi mercredis | jeudi jeudis | vendredi vendredis | samedi samedis |
    dimanche dimanches
    """,
    day_offsets="avant-hier | hier | aujourd'hui ce_soir | demain | après-demain",
    relative_times="prochain* derni* il_y_a dans semaine mois année",
    units="""
    h heure heures | d jour jours | wk semaine semaines | mo mois | yr an ans année années | m mètre mètres |
    km kilomètre kilomètres | cm centimètres | g grammes | mg milligrammes | ° degrés
    """,
)
