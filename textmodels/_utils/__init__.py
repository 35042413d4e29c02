"""Utilities of every package: errors, validation, threads, memory and linear algebra."""
