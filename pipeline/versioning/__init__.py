"""What DVC and Git see of a project."""
