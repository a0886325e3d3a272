"""Caption metrics, scanpath distance and statistics."""
