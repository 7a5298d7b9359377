"""The command-line commands, with one module for each group of commands."""
