"""The normal form of scalars, sums and means: a polynomial in atoms."""
