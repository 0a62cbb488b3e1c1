"""The golden model: NumPy only, and equal to the gateware on every bit."""
