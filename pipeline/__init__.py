"""gazecap: gaze-guided image captioning, from recordings to tables."""

__version__ = "1.0.0"
