"""The built-in models. No model imports another."""
