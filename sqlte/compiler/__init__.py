"""The only caller of the macros in templates/."""
