"""Shared utilities: errors, settings, text formatting, YAML, workers, files and output directories."""
