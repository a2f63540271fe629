"""Limits, integrals and series."""
