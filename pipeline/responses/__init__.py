"""What a speaker answered, and whether that was the expected name."""
