"""The stored form of models: files, pickles, and the migrations from earlier format versions."""

FORMAT_VERSION = 3
