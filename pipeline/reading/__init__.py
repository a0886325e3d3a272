"""Users' files as text, sheets and YAML, however they were saved."""
