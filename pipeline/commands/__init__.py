"""The subcommands of gazecap, one module each."""
