"""Who is told about visits."""

import base64
import re
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from eigenwatch.common.addresses import spellings
from eigenwatch.common.names import normal_form
from eigenwatch.settings.section import Section

SHORTEST_SECRET = 16


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|\[?[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:.]*\]?", host.strip()):
        raise ValueError("give only a host name or an IP address; the port, user name and password have their own keys")
    return host.strip().strip("[]")


def _prefix(prefix: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", prefix := prefix.strip().strip("/")):
        raise ValueError("use letters, digits, `_`, `-` and `.`, with `/` between levels")
    return prefix


def _url(typed: str) -> str:
    url = typed.strip()
    try:
        # An "@" after the host, as in a token, is not the end of a password.
        if not re.match(r"\w+://[^:@/?#]+(:\d+)?[/?]", url):
            url = spellings(url)[0]
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and _host(parts.hostname or "") and parts.port != 0
    except ValueError:  # its text may repeat a part of the address
        is_valid = False
    if not is_valid or not url.isprintable():
        raise ValueError("the address must look like https://host/path or http://host:port/path")
    return url


def signing_key(secret: str) -> bytes:
    if not secret.startswith("whsec_"):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except ValueError:
        raise ValueError("what follows whsec_ must be base64") from None


def _secret(secret: str) -> str:
    if len(signing_key(secret)) < SHORTEST_SECRET:
        raise ValueError(f"use at least {SHORTEST_SECRET} characters; `eigenwatch webhook-secret` makes a good one")
    return secret


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not (re.fullmatch(r"[A-Za-z0-9_-]+", name) and value.isascii() and value.isprintable()):
            raise ValueError("a header's name is letters, digits and `-`, and its value one line of ASCII")
    return {name: value.strip() for name, value in headers.items()}


Prefix = Annotated[str, Field(max_length=200), AfterValidator(_prefix)]
Names = Annotated[list[Annotated[str, Field(max_length=400), AfterValidator(normal_form)]], Field(max_length=10_000)]


class Mqtt(Section):
    host: Annotated[str, Field(max_length=253), AfterValidator(_host)]
    """The broker's host name or IP address."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """The broker's port. By default 1883, or 8883 with `tls`."""
    username: str | None = Field(default=None, max_length=2000)
    """The user to sign in as."""
    password: str | None = Field(default=None, max_length=8000, repr=False)
    """That user's password."""
    tls: bool = False
    """Connect over TLS, and check the broker's certificate."""
    ca_file: Path | None = None
    """A PEM file of authorities to trust instead of the system's. Relative to the site's folder."""
    prefix: Prefix = "eigenwatch"
    """The start of every topic. The site's id follows it, so sites can share a broker."""
    discovery: bool = True
    """Describe people and cameras to Home Assistant."""
    discovery_prefix: Prefix = "homeassistant"
    """Where Home Assistant looks for those descriptions."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.ca_file and not self.tls:
            raise ValueError("ca_file needs tls = true")
        return self


class Webhook(Section):
    url: Annotated[str, Field(max_length=4000), AfterValidator(_url)] = Field(repr=False)
    """Where each arrival is posted. It is never shown, since it may hold a token."""
    secret: Annotated[str, Field(max_length=1000), AfterValidator(_secret)] = Field(repr=False)
    """The key that signs each request, from `eigenwatch webhook-secret`, or any text of 16 characters or more."""
    people: Names | None = None
    """Only these people, by name or id. By default everybody who is enrolled; `[]` is nobody."""
    unknown: bool | None = None
    """Whether to post strangers. By default yes, unless `people` names somebody."""
    cameras: Names | None = Field(default=None, min_length=1)
    """Only these cameras, by name. By default all."""
    cooldown_seconds: float = Field(default=60, ge=0, le=7 * 86400)
    """After a post about a person at a camera, skip their arrivals there for this long. Strangers count as one."""
    retry_hours: float = Field(default=24, gt=0, le=72)
    """How long to keep trying a post that the receiver has not accepted."""
    headers: Annotated[dict[str, str], Field(max_length=20), AfterValidator(_headers)] = Field(default={}, repr=False)
    """More request headers, such as `Authorization`."""
    ca_file: Path | None = None
    """A PEM file of authorities to trust instead of the system's. Relative to the site's folder."""

    @property
    def wants_unknown(self) -> bool:
        return not self.people if self.unknown is None else self.unknown

    @model_validator(mode="after")
    def _wants_something(self) -> Self:
        if self.people == [] and not self.wants_unknown:
            raise ValueError("with people = [] and unknown = false, nothing would ever be posted")
        return self
