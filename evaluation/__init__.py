"""Evaluation by simulation: power, parameter and model recovery, and the scorecard."""
