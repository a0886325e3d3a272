"""Tokens, pronunciations and forced alignment."""
