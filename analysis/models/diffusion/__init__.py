"""Fits of the diffusion model."""
