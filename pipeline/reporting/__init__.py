"""Tables, figures and the report index."""
