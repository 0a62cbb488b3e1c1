"""Vendor-neutral Amaranth components."""
