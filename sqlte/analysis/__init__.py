"""Choosing and judging a spec."""
