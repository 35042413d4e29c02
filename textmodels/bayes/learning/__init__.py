"""Learning a network from rows of observations."""
