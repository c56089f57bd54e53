"""Greek."""

from whymem._judge.words.languages import Language

EL = Language(
    stemmer="greek",
    stop="ο η το οι τα του της των τον την και να σε στο στη στην στις με για από είναι μου σου δεν θα ένα μια",
    negations="δεν μην όχι ποτέ χωρίς",
    hedges="ίσως σκέφτομαι",
    tentative="ίσως σκέφτ*",
    abstentions="δεν_ξέρω δεν_γνωρίζω δεν_έχω δεν_βρ* λυπάμαι",
)
