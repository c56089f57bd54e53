"""Hindi."""

from whymem._judge.words.languages import Language

HI = Language(
    stemmer="hindi",
    late_negation=True,
    stop="का की के को में से पर है हैं हूँ था थी और या मैं मेरा मेरी मेरे आप आपका आपकी यह वह एक भी नहीं ने क्या",
    negations="नहीं मत बिना",
    hedges="शायद सोच",
    tentative="शायद सोच विचार",
    abstentions="पता_नहीं नहीं_पता जानकारी_नहीं नहीं_मिल* माफ़",
)
