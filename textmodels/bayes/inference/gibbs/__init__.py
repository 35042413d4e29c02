"""Blocked Gibbs sampling, and the checks of its convergence."""
