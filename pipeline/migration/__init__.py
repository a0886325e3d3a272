"""`gazecap migrate`: all that gazecap knows of its earlier formats. Only the commands and the start of a run import it."""
