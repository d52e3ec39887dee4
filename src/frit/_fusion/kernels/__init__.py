"""From a group of steps to tile IR: describe it, schedule it, take its sizes out, and lower it."""
