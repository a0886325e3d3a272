"""The code of gazecap. Its public names are those of `import gazecap`."""

__version__ = "1.4.0"
