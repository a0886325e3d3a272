"""The tables and the claims of Takmaz et al. (2020)."""
