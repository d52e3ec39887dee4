"""Takes values to other devices, libraries and processes."""
