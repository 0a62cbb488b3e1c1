"""Simulators that run the gateware."""
