"""Boards, presets, the planner and the toolchain."""
