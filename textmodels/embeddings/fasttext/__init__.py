"""FastText (Bojanowski et al., 2017): word2vec in which a word is the mean of its character n-grams."""
