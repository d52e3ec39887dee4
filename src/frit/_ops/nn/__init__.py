"""The operations of neural networks, each with its gradient."""
