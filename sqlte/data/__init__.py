"""Frames, files and tables; column types, and when two match."""
