"""Kernels that users write in CUDA C++. Each is issued at the call, after the pending work that it depends on."""
