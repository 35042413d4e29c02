"""Performance against the thread count, the worker count, the input size and the hardware limits."""
