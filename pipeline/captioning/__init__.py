"""The captioning models, their training and their decoding."""
