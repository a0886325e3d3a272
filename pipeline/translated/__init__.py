"""The translated captions that the models are pre-trained on."""
