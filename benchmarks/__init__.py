"""Each stage timed against a baseline. The tests use the plain versions too. None of this is installed."""
