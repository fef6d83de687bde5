"""A plan, run in memory. This package codes, sums, merges and gathers; every formula comes from the templates."""
