"""Until its readers have moved to options.py."""

from sqlte.jobs.options import RunOptions as Settings
from sqlte.jobs.options import split_options as split_settings

__all__ = ["Settings", "split_settings"]
