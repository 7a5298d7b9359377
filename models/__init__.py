"""Model declarations, which the agents and the `analysis.fit_*` functions share."""
