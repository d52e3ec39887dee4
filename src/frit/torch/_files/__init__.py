"""PyTorch's file formats: a pickle in which each storage is only a key, and the storages' bytes beside it."""
