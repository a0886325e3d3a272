"""Regions and masked-image features."""
