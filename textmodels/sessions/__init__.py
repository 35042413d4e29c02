"""Vectors for the items of click streams and baskets, and recommendations of what comes next."""
