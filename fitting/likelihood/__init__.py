"""Likelihood-based fitting: maximum-likelihood estimates with intervals, or a hierarchical posterior."""
