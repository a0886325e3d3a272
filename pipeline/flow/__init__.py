"""Runs Snakemake's jobs and records what each was made from."""
