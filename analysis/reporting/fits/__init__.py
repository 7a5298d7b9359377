"""Tables, figures and text for stored fits, used in the report and in a fit's output directory."""
