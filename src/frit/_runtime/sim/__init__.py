"""The `sim` device."""
