"""`gazecap migrate`: all that gazecap knows of its earlier formats. Only the commands import it."""
