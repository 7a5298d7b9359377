"""Experimental designs, and the trial plans that follow from them."""
