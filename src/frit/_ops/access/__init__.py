"""Reading and writing the elements that a key, a mask or an array of positions chooses."""
