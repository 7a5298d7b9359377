"""The statistics and the tests of the predictive check."""
