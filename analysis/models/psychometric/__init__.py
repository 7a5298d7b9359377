"""Psychometric functions: the probability of a yes response as a function of stimulus level."""
