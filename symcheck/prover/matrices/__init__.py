"""Matrix products as words, with their inverses, determinants and definiteness."""
