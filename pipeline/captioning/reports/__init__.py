"""The models' results."""
