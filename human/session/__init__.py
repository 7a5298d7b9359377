"""The flow of a session, for any display. It does no input or output: see `steps` for its interface."""
