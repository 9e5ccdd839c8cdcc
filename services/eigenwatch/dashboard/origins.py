"""Refusing requests that another site's page makes through the operator's browser."""

import ipaddress
import re
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

from eigenwatch.settings.dashboard import Dashboard

PAGES = ("/", "/sign-in")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def check_host(request: Request, settings: Dashboard) -> None:
    """Any site can point its own name at 127.0.0.1, and so reach a port that only this machine should."""
    name = re.sub(r":\d*$", "", request.headers.get("host", "").lower())
    if (
        is_loopback(settings.host)
        and not is_loopback(name)
        and name.strip("[]") != urlsplit(settings.url or "").hostname
    ):
        raise HTTPException(421, "the dashboard does not answer to this name; behind a proxy, set dashboard.url")


def check_origin(request: Request, settings: Dashboard) -> None:
    if request.method == "GET" and request.scope["path"] in PAGES:
        return  # links from elsewhere lead here, and the pages themselves hold no data
    if site := request.headers.get("sec-fetch-site"):
        is_ours = site in ("same-origin", "none")
    elif origin := request.headers.get("origin"):  # browsers send only this over plain HTTP
        ours = request.headers.get("host"), urlsplit(settings.url or "").netloc or None
        is_ours = origin.partition("://")[2] in ours
    else:
        is_ours = True  # not a browser, or one that the SameSite cookie keeps anonymous
    if not is_ours:
        raise HTTPException(403, "requests from other sites are refused")
