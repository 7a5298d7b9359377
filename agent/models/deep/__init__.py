"""The deep active inference agent of Rood (2020) and its visual models."""
