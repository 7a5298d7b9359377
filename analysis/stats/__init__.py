"""Descriptive statistics, exclusion rules and standard tests."""
