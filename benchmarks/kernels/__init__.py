"""A short job for each kernel, timed by pytest-benchmark and by the speed gate."""
