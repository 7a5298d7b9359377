"""Animation of one stored trial, rendered only from its declaration, events and traces."""
