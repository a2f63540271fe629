"""Lines as small terms in index notation: their values, domains and derivatives."""
