"""Shared code of the benchmarks: data sets, measurement, tables and builds of other commits."""
