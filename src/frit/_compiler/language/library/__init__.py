"""The functions of `triton.language`, each composed from operations of the tile IR."""
