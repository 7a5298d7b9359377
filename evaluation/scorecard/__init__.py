"""The scorecard, which evaluates agents against published findings on human participants."""
