"""Each operation once, with its shape rule and its decomposition into primitives. The doors add the manners."""
