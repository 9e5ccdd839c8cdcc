"""URLs that may hold a password, typed as it is or percent-encoded."""

import re
from urllib.parse import quote, unquote

HIDDEN = "***"
# The last "@" ends the password, so it may hold any character. An IP address and a port are not a user and a password.
_CREDENTIALS = re.compile(
    r"(?P<scheme>\w[\w+]*://)(?!\d+(?:\.\d+){3}:\d+/)(?P<user>[^:/?]*)(?::(?P<password>.*))?@(?P<rest>[^@]*)", re.S
)
_ENCODED = re.compile(r"(?:[^%@/#? ]|%[0-9A-Fa-f]{2})*")
_SECRET_FIELD = re.compile(r"((?:pass\w*|pwd|loginpas|token|secret|key|auth\w*|sig\w*)=)[^&]*", re.I)


def spellings(url: str) -> list[str]:
    """Well-formed URLs for what was typed, the likeliest first: "%40" may mean "@" or itself."""
    parts = _CREDENTIALS.fullmatch(url)
    if not parts or not parts["password"]:
        return [url]
    typed = parts["password"]
    passwords = [unquote(typed), typed] if _ENCODED.fullmatch(typed) else [typed]
    user = quote(unquote(parts["user"]), safe="")
    urls = [f"{parts['scheme']}{user}:{quote(password, safe='')}@{parts['rest']}" for password in passwords]
    return list(dict.fromkeys(urls))


def redacted(url: str) -> str:
    """Fit to show or log."""
    if (parts := _CREDENTIALS.fullmatch(url)) and parts["password"]:
        url = f"{parts['scheme']}{parts['user']}:{HIDDEN}@{parts['rest']}"
    return _SECRET_FIELD.sub(rf"\g<1>{HIDDEN}", url)
