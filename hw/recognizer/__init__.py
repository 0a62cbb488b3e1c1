"""The recognizer in gateware: pixels in, the best patterns out (docs/recognizer-core.md)."""
