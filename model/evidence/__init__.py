"""Evidence: a second comparison of a probe with every stored image, in whole numbers (docs/evidence.md)."""
