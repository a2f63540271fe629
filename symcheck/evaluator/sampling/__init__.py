"""Points that satisfy the assumptions."""
