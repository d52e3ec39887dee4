"""The classes of `lr_scheduler`, by family."""
