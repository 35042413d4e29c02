"""File access: text, archives, atomic writes, and validation of paths."""
