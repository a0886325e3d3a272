"""Tries a device on generated data: against the CPU, and against plain versions of the networks."""
