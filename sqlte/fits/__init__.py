"""The stored format of a fit, and a fit written out as SQL."""
