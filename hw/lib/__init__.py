"""Pipelines and RAM: what any core is built from."""
