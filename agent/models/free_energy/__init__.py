"""The free-energy agent of Weigert, Lohmann and Butz (2021)."""
