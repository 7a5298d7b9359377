"""The analysis of Weigert, Lohmann and Butz (2021) as published, with corrected statistics alongside."""
