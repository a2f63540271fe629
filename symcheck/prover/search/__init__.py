"""The logic of a proof, the order of the tactics, and other questions put to them."""
