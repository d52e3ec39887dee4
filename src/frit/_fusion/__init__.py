"""Cuts a pending graph into kernels, schedules them, plans their buffers, and caches and replays the plans."""
