"""Node2Vec's checkpoints of older releases."""


def should_restart_walks(start_version: int) -> bool:
    """Before version 3, Node2Vec's walks ended at a dead end. A checkpoint's rows are ordered by them."""
    return start_version >= 3
