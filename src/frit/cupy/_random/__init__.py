"""`cupy.random`. Every generator is counter-based Philox, so a seed gives one stream on every device."""
