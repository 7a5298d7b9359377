"""Models of response times and choices that are fitted to trial tables."""
