"""The desktop driver with its window, and the calibration of a rig."""
