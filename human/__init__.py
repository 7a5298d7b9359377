"""Data collection from human participants: the window, the input forms and the hardware devices."""
