"""Kernels for graphs: reading edges, building adjacency lists, and random walks."""
