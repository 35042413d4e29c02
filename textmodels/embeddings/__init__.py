"""Models that learn a vector for each word."""
