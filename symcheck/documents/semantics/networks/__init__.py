"""Backward passes and differentials, as derivatives through the definitions of a page."""
