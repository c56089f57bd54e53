"""Spanish."""

from whymem._judge.words.languages import Language

ES = Language(
    stemmer="spanish",
    numerals="es",
    stop="""
    el la los las lo un una unos unas y e o u pero que de del al a en con por para sin sobre entre desde hasta como si
    se me te le les nos mi mis tu tus su sus nuestro nuestra nuestros nuestras yo él ella ellos usted nosotros es son
    soy sea sean eres somos era fue ser está están estoy estás estamos estar ha han he has hemos hay tiene tienen
    tengo tienes tenemos este esta estos estas ese esa eso esto muy más ya no ni nunca nada cuál cuándo dónde quién
    cuánto cuánta cuántos cada todo toda todos todas también porque aunque pues usuario usuaria hola vale
    """,
    light="hacer hace ir va voy vas poner decir dice querer quiere quiero ahora siempre cosa llama día cuesta queda",
    pleasantries="gracias adiós buenas buenos noches tardes luego perfecto genial mañana hoy",
    irregular="preferir prefiere prefiero | jugar juega juego | dormir duerme duermo | empezar empieza | cerrar cierra",
    relations="""
    madre padre hermano hermana hijo hija marido esposo esposa mujer pareja novio novia tío tía primo prima sobrino
    sobrina abuelo abuela cuñado cuñada suegro suegra amigo amiga jefe jefa vecino vecina compañero compañera
    """,
    first_person="yo me nos conmigo he soy estoy tengo",
    possessives="mi mis nuestro nuestra",
    breaks="pero aunque porque sino",
    joins="y",
    negations="no nunca jamás ni sin nada ningún ninguna tampoco",
    refusals="evit* odi* detest* prohib* dejado_de dejó_de dejé_de",
    aversions="fuera",
    not_negations="no_solo no_olvid* no_perdono no_más_de",
    exceptions="hasta salvo excepto antes",
    hedges="quizá quizás tal_vez a_lo_mejor puede_que igual_me igual_nos pensando_en planteando no_sé_si dudando",
    undecided="nada_decidido no_está_decidido no_hemos_decidido no_he_decidido ya_veremos nada_seguro no_es_seguro",
    tentative="quiz* pens* piens* plante* consider* plane* quier* podría* posib* tal_vez puede* dud* valor*",
    changes="ahora ya_no mudad* mudé mudó cambi* en_realidad nuev* a_partir",
    additions="también además otro otra",
    past="antes era fue vivía tenía anterior*",
    likings="gusta encanta",
    apologies="lo_siento perdón",
    courtesies="hola gracias lo_siento buenos_días buenas_tardes",
    abstentions="""
    no_sé no_lo_sé no_tengo no_encuentro no_recuerdo no_me_consta no_consta no_veo no_he_encontrado no_dispongo
    no_puedo no_sabría ni_idea no_aparece no_figura sin_información no_hay_información
    """,
    knowledge="sé tengo puedo encuentro recuerdo consta dato* información apuntado anotado",
    arithmetic="medio media mitad cuarto doble docena* y_pico",
    assents="sí vale perfecto exacto correcto de_acuerdo claro eso_es",
    distinctions="distint* diferente* otro otra no_es_el no_es_la dos",
    namesakes="se_llaman_igual confund* mismo_nombre tocay* no_es_el_mismo no_es_la_misma otra_persona nada_que_ver",
    months="""
    enero | febrero | marzo | abril | mayo | junio | julio | agosto | septiembre setiembre | octubre | noviembre |
    diciembre
    """,
    weekdays="lunes | martes | miércoles | jueves | viernes | sábado sábados | domingo domingos",
    day_offsets="anteayer | ayer anoche | hoy | mañana | pasado_mañana",
    relative_times="próxim* pasad* viene hace dentro semana mes año",
    units="""
    min minuto minutos | h hora horas | d día días | wk semana semanas | mo mes meses | yr año años | m metro metros |
    km kilómetro kilómetros | cm centímetros | g gramos | mg miligramos | l litro litros | ° grados | $ dólares pesos
    """,
)
