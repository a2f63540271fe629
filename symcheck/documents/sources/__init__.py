"""Turns files into passages: prose, formulas and comments, as they are typeset. Nothing is run."""
