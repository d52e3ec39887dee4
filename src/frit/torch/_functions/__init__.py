"""The functions of `torch` and the methods of `Tensor`. Importing a module here registers those that it defines."""
