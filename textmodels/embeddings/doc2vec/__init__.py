"""Doc2Vec, or paragraph vectors (Le and Mikolov, 2014), on word2vec's kernel."""
