"""Fits of the diffusion model for conflict tasks."""
