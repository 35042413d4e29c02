"""Tables of named columns."""
