"""Vectors by key: look-up, search and evaluation."""
