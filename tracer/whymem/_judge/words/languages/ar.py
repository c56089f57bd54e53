"""Arabic."""

from whymem._judge.words.languages import Language

AR = Language(
    stemmer="arabic",
    stop="في من إلى على عن مع هذا هذه هو هي أنا أنت أن إن و أو لا لم لن ليس ما كان كل يا",
    negations="لا لم لن ليس بدون",
    hedges="ربما أفكر",
    tentative="ربما يفكر تفكر قد",
    abstentions="لا_أعرف لا_أعلم ليس_لدي لا_توجد لم_أجد آسف عذرا",
)
