"""The meaning of probabilities, expectations under a law, divergences and named distributions."""
