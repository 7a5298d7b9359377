"""Batch simulation of a protocol's subjects, yoked simulation, and the contract checkers."""
