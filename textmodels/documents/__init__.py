"""Models of whole documents: weights, factors, classes and topics."""
