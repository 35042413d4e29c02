"""Answers to questions about a network: exact, sampled and variational."""
