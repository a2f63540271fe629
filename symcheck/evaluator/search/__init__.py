"""Trials of a claim at many points, and what they show."""
