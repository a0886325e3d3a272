"""Pages and figures for checking trials by eye and ear."""
