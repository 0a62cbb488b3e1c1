"""A core as Verilog, with a self-checking testbench and test vectors from the model."""

from .verilog import Exchange, export, exported_files

__all__ = ["Exchange", "export", "exported_files"]
