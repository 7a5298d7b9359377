"""Simulation-based fitting of any agent, using the design cells that the data actually contain."""
