"""What a page asserts, in order: its premises and its claims. Nothing is checked here."""
