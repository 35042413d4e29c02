"""Collapsed Gibbs sampling, which trains the topic models."""
