"""What every corpus has, wherever it comes from: words, pictures, splits and exclusions."""
