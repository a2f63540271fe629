"""NumPy code: float64, over blocks of rows, with an audit of its rounding at run time."""
