"""The built-in paradigms, and the trial components that they use."""
