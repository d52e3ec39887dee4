"""CUDA C++ that users write, compiled and launched on any device."""
