"""Public inputs: where each is found, and how it becomes our tables."""
