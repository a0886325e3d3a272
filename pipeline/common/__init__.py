"""Plumbing that every stage uses: errors, files, tables and devices."""
