"""Ties a spec to the columns of its data: their types, their classes, and when new values match learned ones."""
