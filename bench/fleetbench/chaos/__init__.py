"""The code behind bench/chaos. An old release imports `submitter` and `records` too."""
