"""`jit`: specialisation, autotuning and argument packing for kernels in the tile language."""
