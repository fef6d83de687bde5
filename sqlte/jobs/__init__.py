"""Encode, fit, update and transform: bind, plan, run, deliver."""
