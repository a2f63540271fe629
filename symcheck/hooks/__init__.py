"""Where a higher layer steps into a lower one, which therefore need not import it."""
