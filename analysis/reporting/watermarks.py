"""The watermarks that identify simulated and demo data in figures and animations."""

WATERMARKS = {"agent": "Simulated data", "demo": "Demo data, not measurements"}
"""The watermark for each kind of subject. Human data have none."""
WATERMARK_COLOR = "#8a4b00"
