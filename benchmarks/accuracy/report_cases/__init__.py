"""Generated designs with one planted effect, and the checks of what a report says about them."""
