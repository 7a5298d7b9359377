"""The environments in which simulated subjects act."""
