"""Kernels that split, number and count words."""
