"""The tile compiler: IR, passes, layouts and the emitters of C and CUDA."""
