"""The part of a dataset that may be shared: the view that a report reads, and its export."""
