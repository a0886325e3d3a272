"""A study's curves, measures and tests, as plain functions from tables to tables."""
