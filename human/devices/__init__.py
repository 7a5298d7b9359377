"""Stimulators, sensors and marker outputs."""
