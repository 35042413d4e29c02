"""Graphs, random walks on them, and vectors for their nodes."""
