"""What the slip in a refuted step was. This is search: the prover confirms each answer."""
