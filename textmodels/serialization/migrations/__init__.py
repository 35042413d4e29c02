"""All knowledge of what earlier releases stored. Other code sees only the current format version."""
