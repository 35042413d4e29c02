"""Text in: from files, strings, tokens or integer arrays to one array of word ids."""
