"""What refits a model many times: the bootstrap, semantic change, and the search for a number of topics."""
