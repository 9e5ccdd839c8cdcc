"""URLs that may hold a password, typed as it is or percent-encoded."""

import re
from urllib.parse import quote, unquote

HIDDEN = "***"
# The last "@" ends the password, so it may hold any character. A host and a port are not a user and a password, and
# are known by an IP address or by the field that follows.
_CREDENTIALS = re.compile(
    r"(?P<scheme>\w[\w+]*://)(?!(?:\d+(?:\.\d+){3}|\[[\w:]+\]):\d+/|[\w.-]+:\d+/[\w./?-]*\w=)"
    r"(?P<user>[^:/?]*)(?::(?P<password>.*))?@(?P<rest>[^@]*)",
    re.S,
)
_ENCODED = re.compile(r"(?:[^%@/#? ]|%[0-9A-Fa-f]{2})*")
_HOST = re.compile(r"(?:[\w.-]+|\[[\w:.]+\])(?::\d{1,5})?(?=[/?]|$)")
# The words of the makers' usual addresses. Anything else may be a secret.
_WORDS = (
    "api|av|avc|axis|bin|cam|camera|cgi|ch|channel|channels|default|flv|h|hd|hevc|high|image|img|index|isapi|jpeg|jpg|"
    "live|low|m3u8|main|media|mjpeg|mjpg|mp4|mpeg4|onvif|picture|preview|primary|profile|realmonitor|s|sd|sdp|second|"
    "secondary|smp|snap|snapshot|stream|streaming|sub|tracks|unicast|video|videostream|amp|c"
)
_NUMBER = r"(?:26[45]|\d?\d0[1-3]|\d\d?)(?!\d)"
_PLAIN_PART = rf"/(?:{_WORDS}|{_NUMBER}|[._-]){{0,8}}(?=[/?]|$)"
_PLAIN_FIELD = rf"[?&](?:channel|chn|subtype|stream|camera|profile|fps)=(?:{_WORDS}|{_NUMBER})(?=&|$)"
_PLAIN = re.compile(rf"(?:{_PLAIN_PART})*(?:{_PLAIN_FIELD})*", re.I)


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


def account_of(url: str) -> str:
    """The same for all addresses that sign in to one server with one user and password. It holds the password."""
    parts = _CREDENTIALS.fullmatch(url)
    return url[: parts.start("rest")] + re.split("[/?]", parts["rest"])[0] if parts else url


def redacted(url: str) -> str:
    """Fit to show or log: the user, the host, and the rest up to the first part that is not known to be harmless."""
    if parts := _CREDENTIALS.fullmatch(url):
        user = f"{parts['user']}:{HIDDEN}" if parts["password"] else HIDDEN  # alone, it may be a token
        shown, rest = f"{parts['scheme']}{user}@", parts["rest"]
    elif "://" in url:
        scheme, _, rest = url.partition("://")
        shown = f"{scheme}://"
    else:  # a file, or an address whose start was left out
        return re.sub(r"(?<=:)[^\\].*(?=@)|(?<=\?)\w+=.*", HIDDEN, url)
    if not (host := _HOST.match(rest)):
        return shown + HIDDEN
    plain = _PLAIN.match(rest, host.end())
    end = plain.end() if plain else host.end()
    return shown + rest if end == len(rest) else shown + rest[: end + 1] + HIDDEN


def is_redacted(url: str) -> bool:
    return re.search(rf"[:/]{re.escape(HIDDEN)}@|[/?&=]{re.escape(HIDDEN)}(&|$)", url) is not None
