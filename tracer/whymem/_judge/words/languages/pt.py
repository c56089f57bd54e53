"""Portuguese."""

from whymem._judge.words.languages import Language

PT = Language(
    stemmer="portuguese",
    numerals="pt",
    stop="""
    o a os as um uma uns umas e ou mas que de do da dos das em no na nos nas ao aos à com por pelo pela para pra sem
    sobre até como se me te lhe eu tu ele ela você nós eles meu minha meus minhas teu tua seu sua seus suas nosso nossa
    é são sou era foi ser está estão estou estar tem têm tenho temos há este esta esse essa isso isto muito mais já não
    nem nunca nada qual quando onde quem quanto cada todo toda todos todas também porque sim usuário utilizador olá
    """,
    light="fazer faz ir vai vou dizer quer quero agora sempre coisa chama dia fica custa",
    pleasantries="obrigado obrigada tchau adeus boa bom noite tarde logo perfeito ótimo amanhã",
    relations="""
    mãe pai irmão irmã filho filha marido esposa mulher namorado namorada tio tia primo prima sobrinho sobrinha avô
    cunhado cunhada sogro sogra amigo amiga chefe vizinho vizinha colega
    """,
    first_person="eu me comigo sou estou tenho",
    possessives="meu minha nosso nossa",
    breaks="mas porque embora",
    joins="e",
    negations="não nunca jamais nem sem nada nenhum nenhuma",
    refusals="evit* odei* detest* proib* parei_de parou_de deixei_de deixou_de",
    not_negations="não_só não_esque*",
    exceptions="até exceto antes",
    hedges="talvez pensando_em a_pensar_em se_calhar pode_ser_que quem_sabe não_sei_se cogitando",
    undecided="nada_decidido não_decidi* nada_certo vamos_ver",
    tentative="talvez pens* consider* plane* quer* pode* possív* cogit* pretend* ponder*",
    changes="agora já_não mud* na_verdade nov* passou a_partir",
    additions="também outro outra",
    past="antes era foi morava tinha anterior*",
    likings="gosta adora",
    apologies="desculp* lamento infelizmente",
    courtesies="olá oi obrigad* bom_dia boa_tarde",
    abstentions="""
    não_sei não_tenho não_encontr* não_lembro não_me_lembro não_consta não_vejo não_consigo
    sem_informaç* não_há_regist*
    """,
    knowledge="sei tenho consigo encontr* lembro informaç* regist* anotado",
    arithmetic="meio meia metade quarto dobro dúzia*",
    assents="sim perfeito exato certo combinado claro isso",
    distinctions="diferente* outro outra não_é_o não_é_a dois duas",
    namesakes="confund* mesmo_nome xará outra_pessoa nada_a_ver",
    months="""
    janeiro | fevereiro | março | abril | maio | junho | julho | agosto | setembro | outubro | novembro | dezembro
    """,
    weekdays="segunda segundas | terça terças | quarta quartas | quinta quintas | sexta sextas | sábado | domingo",
    day_offsets="anteontem | ontem | hoje | amanhã | depois_de_amanhã",
    relative_times="próxim* passad* vem há daqui semana mês ano",
    units="""
    min minuto minutos | h hora horas | d dia dias | wk semana semanas | mo mês meses | yr ano anos | m metro metros |
    km quilómetros | kg quilo quilos | g gramas | l litro litros | ° graus | $ reais dólares
    """,
)
