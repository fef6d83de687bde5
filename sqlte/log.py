"""Where sqlte says what a job that succeeded has to tell its user."""

import logging

log = logging.getLogger("sqlte")
