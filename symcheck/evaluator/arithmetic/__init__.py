"""Exact and ball arithmetic, with derivatives. Nothing here knows about lines."""
