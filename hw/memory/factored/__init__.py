"""The factored engine: n×M counters that stand for the same weights."""
