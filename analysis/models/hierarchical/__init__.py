"""Hierarchical Bayes for any model with a likelihood."""
