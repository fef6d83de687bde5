"""From a driver's error to words for the user. No message may show a password."""

import re
from urllib.parse import unquote, unquote_plus

from sqlte.errors import SqlteError

REPLACE_IT = "Pass --replace (in Python, replace=True), or choose another name."


def first_lines(error: BaseException) -> str:
    """Without the stack or the echo of the query that may follow."""
    return re.split(r"\n\s*\n|\nLINE \d", str(error).strip())[0]


def cannot_connect(name: str, error: BaseException, url: str) -> SqlteError:
    cause = without_secrets(first_lines(error), url)
    return SqlteError(f"Cannot connect to {name}: {cause}\nCheck `db` and your credentials, and that the server is up.")


def connection_lost(name: str, error: BaseException) -> str:
    return f"The connection to {name} was lost: {first_lines(error)}\nCheck that the server is up, and try again."


def without_secrets(message: str, url: str) -> str:
    passwords = re.findall(r"://[^:/]*:(.+)@", url)
    options = re.findall(r"[?&]\w*(?:password|pwd|token|secret|base64)=([^&]+)", url)
    for secret in (*passwords, *options, *map(unquote, passwords), *map(unquote_plus, options)):
        message = message.replace(secret, "***")
    return message
