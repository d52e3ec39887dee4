"""From tile IR to CUDA C++: a block of threads runs each program, and holds its tiles in registers."""
