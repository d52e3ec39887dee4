"""From tile IR to C: tiles are small arrays, and a chain of operations on them is one vector loop."""
