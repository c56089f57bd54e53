"""Turkish."""

from whymem._judge.words.languages import Language

TR = Language(
    stemmer="turkish",
    late_negation=True,
    stop="ve bir bu şu o da de için ile ben benim sen senin siz mi mı mu ne çok daha ama her var olarak değil",
    negations="değil yok asla *miyor* *muyor* *mez *maz",
    hedges="belki düşünüyorum",
    tentative="belki düşün* planl* isti*",
    abstentions="bilmiyorum bilgim_yok bilgi_yok bulamadım maalesef kayıt_yok üzgünüm",
    months="ocak | şubat | mart | nisan | mayıs | haziran | temmuz | ağustos | eylül | ekim | kasım | aralık",
    weekdays="pazartesi | salı | çarşamba | perşembe | cuma | cumartesi | pazar",
    numbers="2 iki | 3 üç | 4 dört | 5 beş | 6 altı | 7 yedi | 8 sekiz | 9 dokuz | 10 on | 20 yirmi | 30 otuz",
)
