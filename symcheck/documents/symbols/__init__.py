"""What each symbol of a page is: a name or a function, its shape, its sign, and its scope."""
