"""Simulators that run the gateware."""

from .simulator import Simulator

__all__ = ["Simulator"]
