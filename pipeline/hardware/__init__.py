"""The machine's cores, memory and GPUs."""
