"""From tokens to syntax trees, each placed in its sentence, section and theorem."""
