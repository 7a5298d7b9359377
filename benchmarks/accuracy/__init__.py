"""Long seeded studies of error rates, bias and coverage. They measure no run time."""
