"""Where the dashboard and the API are served."""

import ipaddress
from pathlib import Path
from typing import Self

from pydantic import Field, field_validator, model_validator

from eigenwatch.settings.section import Section


class Dashboard(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. `0.0.0.0` opens the dashboard to the network."""
    port: int = Field(default=8380, ge=0, le=65535)
    """The port to listen on. 0 picks a free one."""
    url: str | None = None
    """The address that browsers use, if a proxy or a container gives the dashboard another."""
    certificate: Path | None = None
    """A PEM file with a certificate chain, to serve HTTPS."""
    key: Path | None = None
    """A PEM file with the certificate's private key, unless `certificate` holds it."""
    proxies: list[str] = []
    """Addresses or networks of proxies whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed."""
    sign_in_days: float = Field(default=30, gt=0, le=400)
    """How long a sign-in lasts."""
    requests_per_second: float = Field(default=100, ge=1)
    """For each sign-in and API token. Ten seconds' worth may come at once."""

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("http://", "https://")):
            raise ValueError("the address must start with http:// or https://")
        return url and url.rstrip("/")

    @field_validator("proxies")
    @classmethod
    def _networks(cls, proxies: list[str]) -> list[str]:
        return [str(ipaddress.ip_network(proxy, strict=False)) for proxy in proxies]

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("`key` needs `certificate`")
        return self
