"""Each stage timed against a baseline."""
