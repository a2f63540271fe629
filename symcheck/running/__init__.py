"""Finds users' files and checks them in worker processes that can be stopped."""
