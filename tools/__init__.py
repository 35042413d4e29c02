"""Documentation generators, and checks on other platforms."""
