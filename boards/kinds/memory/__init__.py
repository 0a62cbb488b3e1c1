"""The image memory, as a kind of core."""

from .kind import MemoryJob, MemoryKind, Stored, check_network

__all__ = ["MemoryJob", "MemoryKind", "Stored", "check_network"]
