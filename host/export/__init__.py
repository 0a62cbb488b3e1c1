"""A core as Verilog, with a self-checking testbench and test vectors from the model."""

from .verilog import export, exported_files

__all__ = ["export", "exported_files"]
