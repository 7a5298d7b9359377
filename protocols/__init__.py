"""Protocol loading and validation, plug-ins, and the built-in protocol files."""
