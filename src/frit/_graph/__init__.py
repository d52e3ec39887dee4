"""Values, their storages and views, the work pending on them, and when it is done."""
