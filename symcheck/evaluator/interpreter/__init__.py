"""The value of a line, or the truth of a statement, at one point."""
