"""What all kernels share: vector operations, random numbers, and facts about the CPU and OpenMP."""
